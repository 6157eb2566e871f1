steps:
  - request: POST /echo
    request_headers: {X-Name: Ada}
    request_body: hello
    headers: {Content-Type: text/plain}
    output: [Ada, hello]
  - request: GET /a%20b
    status: 404
    pattern: No /a.+b
