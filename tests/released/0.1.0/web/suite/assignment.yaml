reference: python3 server.py {port}
