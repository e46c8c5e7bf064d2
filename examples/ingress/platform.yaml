name: edge
stages: [no-wait, delay, until] # each shows one way to delete the controller
