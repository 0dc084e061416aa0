"""Draws the notebooks benchmark: who held the cores under each way of sharing, and the figures."""

import itertools

COLOURS = ["#9aa5b1", "#2f6fde", "#e8890c", "#1a9c6b"]
WIDTH, LEFT, PLOT_WIDTH, PLOT_HEIGHT, ROW, TOP = 900, 44, 640, 80, 124, 76


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def box(x, y, width, height, colour):
    size = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {size} fill="{colour}" shape-rendering="crispEdges"/>'


def holdings(timeline, names, cores, top, scale):
    steps = [next(run) for _, run in itertools.groupby(timeline, key=lambda sample: sample[1])]
    yield box(LEFT, top, timeline[-1][0] * scale, PLOT_HEIGHT, "#f0f2f5")
    for (start, held), (end, _) in itertools.pairwise([*steps, timeline[-1]]):
        bottom = top + PLOT_HEIGHT
        for name, colour in zip(names, COLOURS, strict=True):
            if height := held.get(name, 0) * PLOT_HEIGHT / cores:
                bottom -= height
                yield box(LEFT + start * scale, bottom, (end - start) * scale, height, colour)


def draw(days, names, cores):
    longest = max(day.timeline[-1][0] for day in days.values())
    scale, height = PLOT_WIDTH / longest, TOP + ROW * len(days)
    faint, right = 'fill="#667085"', 'text-anchor="end"'
    parts = [box(0, 0, WIDTH, height, "#fff")]
    parts.append(
        text(LEFT, 28, f"Who holds the {cores} cores", 'font-size="17" font-weight="bold"')
    )
    for index, (name, colour) in enumerate(zip(names, COLOURS, strict=True)):
        x = 290 + index * 105
        parts += [box(x, 17, 12, 12, colour), text(x + 17, 28, name)]
    for row, (way, day) in enumerate(days.items()):
        top = TOP + row * ROW
        parts.append(text(LEFT, top - 8, way, 'font-weight="bold" font-size="14"'))
        parts.append(text(LEFT - 8, top + 10, cores, f"{faint} {right}"))
        parts.append(text(LEFT - 8, top + PLOT_HEIGHT, 0, f"{faint} {right}"))
        parts += holdings(day.timeline, names, cores, top, scale)
        for line, (figure, value) in enumerate(day.figures().items()):
            y = top + 10 + line * 17
            parts += [
                text(LEFT + PLOT_WIDTH + 28, y, figure, faint),
                text(WIDTH - 24, y, value, right),
            ]
    for second in range(0, int(longest), 30):
        parts.append(text(LEFT + second * scale, height - 26, f"{second} s", faint))
    frame = f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1d2433"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])
