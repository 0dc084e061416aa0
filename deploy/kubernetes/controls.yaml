# Keeps `giveway pause`, `protect` and `cordon` to administrators and to the accounts that you bind to
# the role below. It needs Kubernetes 1.30 or later: kubectl apply -f controls.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: giveway-operator
rules:
  # No such resource exists. The command and the policy only ask whether an account has this right.
  - apiGroups: [giveway.io]
    resources: [controls]
    verbs: [update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [nodes, pods, resourcequotas]
    verbs: [list, watch]
---
# Controls are Leases, which Spark's accounts may write, and a role cannot tell Leases apart.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: giveway-controls
spec:
  matchConstraints:
    objectSelector:
      matchLabels: {giveway.io/role: board}
    resourceRules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: ["*"]
        resources: [leases]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: is-a-control
      expression: >-
        [object, oldObject].exists(lease, lease != null &&
          lease.metadata.?annotations['giveway.io/key'].orValue('').startsWith('set-'))
  validations:
    - message: only an operator may set or lift Giveway's controls
      reason: Forbidden
      expression: >-
        authorizer.group('giveway.io').resource('controls')
          .check(request.operation == 'DELETE' ? 'delete' : 'update').allowed()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: giveway-controls
spec:
  policyName: giveway-controls
  validationActions: [Deny]
