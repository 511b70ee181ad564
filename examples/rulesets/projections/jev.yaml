schema: synapse.projection/1
fields: [/message]
trust: untrusted
provider: jev
model: jev-1.14.0
origin: https://api.typesafe.ai
region: us
purpose: support-routing
