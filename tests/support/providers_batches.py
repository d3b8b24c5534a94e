"""OpenAI's and Anthropic's batch APIs, for the loopback server."""

from dataclasses import dataclass, field

import orjson
from aiohttp import web

from tests.support import providers_wire as wire


@dataclass
class Batch:
    id: str
    protocol: object
    bodies: dict
    input_file: str = ""
    polls: int = 0
    cancelled: bool = False
    error: str | None = None
    results: dict | None = field(default=None, repr=False)
    """Status and body by call id, once it has ended. A cancelled batch has run its first half."""


class Batches:
    def __init__(self, server):
        self.server = server
        self.all = {}
        self.files = {}
        self.queue_limit = None
        """The most requests that may be queued. A batch that would pass it fails, as OpenAI's do."""
        self.refuses_at_once = False
        """Whether such a batch is refused when it is created instead."""
        self.queued_by_others = 0
        self.refused_sizes = []
        self.lost = set()
        """Ids of batches that are answered with 404."""

    def routes(self):
        return [
            web.post("/v1/files", self.upload),
            web.get("/v1/files/{id}/content", self.download),
            web.delete("/v1/files/{id}", self.delete),
            web.post("/v1/batches", self.create_openai),
            web.get("/v1/batches/{id}", self.poll),
            web.post("/v1/batches/{id}/cancel", self.cancel),
            web.post("/v1/messages/batches", self.create_anthropic),
            web.get("/v1/messages/batches/{id}", self.poll),
            web.post("/v1/messages/batches/{id}/cancel", self.cancel),
            web.get("/v1/messages/batches/{id}/results", self.download),
        ]

    async def upload(self, request):
        name = f"file-{len(self.files)}"
        self.files[name] = (await request.post())["file"].file.read()
        return web.json_response({"id": name, "object": "file", "purpose": "batch"})

    async def download(self, request):
        if request.match_info["id"] not in self.files:
            raise _not_found()
        return web.Response(body=self.files[request.match_info["id"]])

    async def delete(self, request):
        return web.json_response({"id": request.match_info["id"], "object": "file", "deleted": True})

    async def create_openai(self, request):
        name = (await request.json())["input_file_id"]
        lines = map(orjson.loads, self.files[name].splitlines())
        return self._create(
            request, wire.responses, {line["custom_id"]: line["body"] for line in lines}, name
        )

    async def create_anthropic(self, request):
        bodies = {line["custom_id"]: line["params"] for line in (await request.json())["requests"]}
        return self._create(request, wire.anthropic_messages, bodies)

    async def poll(self, request):
        batch = self._find(request)
        batch.polls += 1
        if code := batch.error or self.server.batch_error:
            errors = {"data": [{"code": code, "message": "The batch failed."}]}
            failed = {
                "status": "failed",
                "created_at": 1,
                "input_file_id": batch.input_file,
                "errors": errors,
            }
            return web.json_response({"id": batch.id} | failed)
        if batch.results is None and (batch.cancelled or batch.polls > self.server.batch_polls):
            self._run(batch)
        return self._describe(batch)

    async def cancel(self, request):
        batch = self._find(request)
        batch.cancelled = batch.results is None
        return self._describe(batch)

    def _find(self, request):
        if request.match_info["id"] not in self.all.keys() - self.lost:
            raise _not_found()
        return self.all[request.match_info["id"]]

    def _create(self, request, protocol, bodies, input_file=""):
        if not self.server.admits(request.headers):
            status, body = wire.error(protocol, "401")
            return web.json_response(body, status=status)
        batch = Batch(f"batch_{len(self.all)}", protocol, bodies, input_file)
        if self.queue_limit is not None and self._queued() + len(bodies) > self.queue_limit:
            self.refused_sizes.append(len(bodies))
            batch.error = "token_limit_exceeded"
            if self.refuses_at_once:
                error = {"code": batch.error, "message": "Enqueued token limit reached."}
                return web.json_response({"error": error}, status=400)
        self.all[batch.id] = batch
        return self._describe(batch)

    def _queued(self):
        waiting = (batch for batch in self.all.values() if batch.results is None and not batch.error)
        return self.queued_by_others + sum(len(batch.bodies) for batch in waiting)

    def _run(self, batch):
        names = list(batch.bodies)[: len(batch.bodies) // 2 if batch.cancelled else None]
        batch.results = {name: self.server.run_in_batch(batch.protocol, batch.bodies[name]) for name in names}
        if batch.protocol is wire.responses:
            lines = [
                {"custom_id": name, "response": {"status_code": status, "body": body}}
                for name, (status, body) in batch.results.items()
            ]
        else:
            lines = [{"custom_id": name, "result": _anthropic_result(batch, name)} for name in batch.bodies]
        self.files[batch.id] = b"".join(orjson.dumps(line) + b"\n" for line in reversed(lines))

    def _describe(self, batch):
        ended, total = batch.results is not None, len(batch.bodies)
        if batch.protocol is wire.responses:
            statuses = ("cancelling", "cancelled") if batch.cancelled else ("in_progress", "completed")
            body = {
                "object": "batch",
                "status": statuses[ended],
                "created_at": 1,
                "input_file_id": batch.input_file,
                "output_file_id": batch.id if ended else None,
                "request_counts": {"total": total, "completed": total * ended, "failed": 0},
            }
        else:
            counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
            body = {
                "type": "message_batch",
                "processing_status": "ended" if ended else "canceling" if batch.cancelled else "in_progress",
                "created_at": "2027-01-01T00:00:00Z",
                "results_url": f"{self.server.url}/v1/messages/batches/{batch.id}/results" if ended else None,
                "request_counts": counts | {"succeeded" if ended else "processing": total},
            }
        return web.json_response({"id": batch.id} | body)


def _not_found():
    body = orjson.dumps(wire.error(wire.anthropic_messages, "404")[1]).decode()
    return web.HTTPNotFound(text=body, content_type="application/json")


def _anthropic_result(batch, name):
    if name not in batch.results:
        return {"type": "canceled"}
    status, body = batch.results[name]
    return {"type": "succeeded", "message": body} if status == 200 else {"type": "errored", "error": body}
