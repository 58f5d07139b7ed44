# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: python3 trace_json.py FILE

Fails unless every track of a Trace Event file nests. Prints each track's name, and under it a line
for each slice, "NAME FROM-TO ARGUMENTS", and each marker, "NAME @TIME ARGUMENTS", indented by depth.
"""
import collections
import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file)["traceEvents"]

tracks = collections.defaultdict(list)
processes = {}
for event in events:
    if event["ph"] == "M" and event["name"] == "process_name":
        processes[event["pid"]] = event["args"]["name"]
    else:
        tracks[None if event.get("s") == "g" else (event["pid"], event["tid"])].append(event)


def words(event):
    return "".join(f" {key}={value}" for key, value in event.get("args", {}).items())


for track, events in tracks.items():
    lines, stack, last = [], [], {"ts": 0, "ph": "B"}
    for event in events:
        indent = " " * (len(stack) + 1)
        if event["ph"] == "M":
            lines.append(f"{processes[track[0]]} {track[0]}, {event['args']['name']} {track[1]}")
            continue
        if event["ph"] == "i":
            lines.append(f"{indent}{event['name']} @{event['ts']:g}{words(event)}")
            continue
        assert event["ts"] > last["ts"] or (event["ts"], event["ph"]) == (last["ts"], last["ph"]), event
        last = event
        if event["ph"] == "B":
            stack.append((len(lines), event["name"]))
            lines.append(f"{indent}{event['name']} {event['ts']:g}")
        else:
            line, name = stack.pop()
            assert name == event["name"], event
            lines[line] += f"-{event['ts']:g}{words(event)}"
    assert not stack, stack
    print("\n".join(lines))
