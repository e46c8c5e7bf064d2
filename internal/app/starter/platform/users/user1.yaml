# yaml-language-server: $schema=../schemas/orders.json

# What user1 has ordered. Edit it here, or with: platc order user1 database
components:
  - website: {title: Welcome}

stages:
  dev: {}
  prod:
    components: # added to the list above
      - database: {size: 50}
