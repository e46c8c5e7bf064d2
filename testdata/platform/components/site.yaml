params:
  title: {type: string, default: Welcome}
resources:
  page:
    type: platc:File
    properties:
      path: out/${user}-${stage}.txt
      content: ${params.title}
