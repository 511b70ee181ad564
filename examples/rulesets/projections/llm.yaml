schema: synapse.projection/1
fields: [/message]
trust: untrusted
provider: llm
model: qwen2.5-7b-instruct
origin: http://127.0.0.1:8000
region: on-premises
purpose: support-routing
