#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: ingest_server.py [CERTIFICATE-AND-KEY]

Stands in for Pyroscope's POST /ingest on the loopback address, as its API reference describes it.
It writes its port to 'port', a line for each request to 'requests', and each profile that it takes
to 'N.pb.gz'. The file 'answer' may hold another status to give, or 'hang'.
"""
import http.server
import itertools
import os
import pathlib
import re
import ssl
import sys
import time
import urllib.parse

numbers = itertools.count(1)


def wanted_answer():
    path = pathlib.Path("answer")
    return path.read_text().strip() or "200" if path.exists() else "200"


def is_valid(query):
    return (re.fullmatch(r"[\w.-]+(\{\w+=[^,{}]*(,\w+=[^,{}]*)*\})?", query.get("name", ""))
            and int(query["from"]) < int(query["until"])
            and query.get("format") == "pprof"
            and query.get("sampleRate", "100").isdigit())


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = wanted_answer() if is_valid(query) else "400"
        if not url.path.endswith("/ingest"):
            answer = "404"
        if answer == "200":
            pathlib.Path(f"{next(numbers)}.pb.gz").write_bytes(body)
        with open("requests", "a") as log:
            print(answer, url.path, query["name"], query["from"], self.headers["Authorization"],
                  self.headers["X-Scope-OrgID"], file=log)
        if answer == "hang":
            while wanted_answer() == "hang":
                time.sleep(0.05)
            return
        self.send_response(int(answer))
        self.send_header("Location", "/elsewhere/ingest?" + url.query)
        self.end_headers()
        self.wfile.write(b"so \x1b[31mit goes\n")

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if sys.argv[1:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1])
    server.socket = context.wrap_socket(server.socket, server_side=True)
pathlib.Path("port.new").write_text(str(server.server_port))
os.rename("port.new", "port")
server.serve_forever()
