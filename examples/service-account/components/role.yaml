description: A cloud role that only the app's service account may assume.
requires: [app]
params:
  generation:
    description: Raise it to replace the role.
    type: integer
    default: 1
resources:
  role:
    type: platc:Command
    properties:
      create: sh ./iamctl create-role "$NAME" "$ACCOUNT"
      update: sh ./iamctl trust-role "$NAME" "$ACCOUNT"
      delete: sh ./iamctl delete-role "$NAME"
      environment:
        NAME: ${user}-${stage}
        ACCOUNT: ${components.app.accountId}
      triggers: ["${params.generation}"]
outputs:
  id: ${resources.role.stdout}
