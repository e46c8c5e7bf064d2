name: mutual
stages: [dev]

components:
  a:
    requires: [b]
    resources:
      a:
        type: platc:Command
        properties:
          create: [echo, "a read ${components.b.d}"]
      b:
        type: platc:Command
        properties:
          create: echo b
    outputs:
      a: ${resources.a.stdout}
      b: ${resources.b.stdout}

  b:
    requires: [a]
    resources:
      c:
        type: platc:Command
        properties:
          create: [echo, "c read ${components.a.b}"]
      d:
        type: platc:Command
        properties:
          create: echo d
    outputs:
      c: ${resources.c.stdout}
      d: ${resources.d.stdout}

users:
  user1:
    components: [a, b]
