# yaml-language-server: $schema=../schemas/test.json

# `platc test` applies these orders one after another, on mock providers. Nothing is written to out/.
stage: prod
steps:
  - components: [{website: {title: Welcome}}]
    expect:
      changes: {website.page: create} # exactly these
      properties:
        website.page: {content: "Welcome\n"}
      that: ["${components.website.url == 'https://test.example.com'}"]

  - name: a database is connected once it is there
    components: [{website: {title: Welcome}}, database]
    expect:
      changes: {database.password: create, database.server: create, website.connection: create}
      sequence: [create database.server, create website.connection] # guaranteed, not just likely

  - components: [{database: {size: 0}}]
    expect: {error: bad-param}
