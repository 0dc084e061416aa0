"""Serves Spark 3.5's Connect service on loopback. Its own main class listens on every address."""

import signal

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
jvm = spark.sparkContext._jvm
port = int(spark.conf.get("spark.connect.grpc.binding.port"))
address = jvm.java.net.InetSocketAddress("127.0.0.1", port)
builder = jvm.org.sparkproject.connect.grpc.netty.NettyServerBuilder.forAddress(address)
service = jvm.org.apache.spark.sql.connect.service.SparkConnectService(False)
server = builder.addService(service).build().start()
signal.pause()
