description: A workload, and the service account that it runs as.
requires: [role]
resources:
  account:
    type: platc:Command
    late: [environment.ROLE] # the role needs this account's id first
    properties:
      create: sh ./iamctl create-account "$NAME" "$ROLE"
      update: sh ./iamctl annotate-account "$NAME" "$ROLE"
      delete: sh ./iamctl delete-account "$NAME"
      environment:
        NAME: ${user}-${stage}
        ROLE: ${components.role.id}
  workload: # outside the cycle, so it waits until the account names the role
    type: platc:Command
    dependsOn: [account]
    properties:
      create: sh ./iamctl assume "$NAME"
      environment:
        NAME: ${user}-${stage}
outputs:
  accountId: ${resources.account.stdout}
