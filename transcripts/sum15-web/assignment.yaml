format: 1
name: Sum to 15 on the web
reference: python3 ../../reference/sum15/serve.py --port {port}
