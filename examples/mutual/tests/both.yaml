description: Two components read from each other, and each resource comes after what it reads.
mocks:
  a.b: {stdout: b}
  b.d: {stdout: d}
steps:
  - components: [a, b]
    expect:
      sequence: [create b.d, create a.a]
      properties:
        a.a: {create: [echo, a read d]}
        b.c: {create: [echo, c read b]}

  - components: []
    expect:
      sequence: [delete b.c, delete a.b]
