# Every key that an order can hold.
project: old-shop
vars: {zone: east}
components:
  - network
  - store: {size: 20}
  - component: store
    name: archive
    params: {size: 500}
    movedFrom: attic
stages:
  test:
    without: [archive]
  live:
    vars: {zone: west}
    components:
      - archive: {size: 900}
