components: [site]
