"""read_trace.py TRACE: prints what the engine of Chromium's Performance panel makes of a trace."""

import json
import sys

from browser import browser

READ = """
const [text, done] = arguments;
const read = async () => {
  const model = (await import(location.href)).TraceModel.Model.createWithAllHandlers();
  await model.parse(JSON.parse(text).traceEvents);
  const {Meta, Renderer} = model.parsedTrace().data;
  return [...Renderer.processes].flatMap(([pid, process]) => [...process.threads.values()].map(
      thread => ({
        process: Meta.processNames.get(pid).args.name,
        name: thread.name,
        spans: thread.entries.filter(entry => entry.ph == 'X').length,
        roots: [...thread.tree.roots].filter(node => node.entry.ph == 'X').length,
        depth: thread.tree.maxDepth,
        start_us: thread.entries.find(entry => entry.ph == 'X').ts})));
};
read().then(done, error => done(error.stack));
"""

with browser() as driver, open(sys.argv[1]) as trace:
    driver.get("devtools://devtools/bundled/models/trace/trace.js")
    print(json.dumps({"lanes": driver.execute_async_script(READ, trace.read())}))
