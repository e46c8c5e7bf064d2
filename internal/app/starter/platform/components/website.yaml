# yaml-language-server: $schema=../schemas/component.json

description: A website. It connects to the database where both are ordered.

params:
  title: {type: string, default: Hello, description: The heading of the front page.}

resources:
  page:
    type: platc:File
    properties:
      path: out/${user}-${stage}/${self.name}.txt
      content: |
        ${params.title}
  connection:
    when: ${ordered('database')} # elsewhere this resource does not exist
    type: platc:File
    properties:
      path: out/${user}-${stage}/${self.name}.env
      content: |
        DATABASE_CONFIG=${components.database.config}

outputs:
  url: https://${user}.${vars.domain}
