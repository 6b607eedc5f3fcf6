"""Production settings behind a real nginx with TLS and the proxy settings that we ship."""

import asyncio
import os
import shutil
import ssl
from contextlib import suppress

import httpx
import pytest
import trustme

from hall_platform.embedded.child import Child
from tests.harness import ROOT, Client, Cluster, artifact_text, eventually, free_port

NGINX = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    upstream web {{ {servers} keepalive 64; }}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate server.pem;
        ssl_certificate_key server.pem;
        location / {{ include "{root}/deploy/nginx/proxy.conf"; proxy_pass http://web; }}
    }}
}}
"""
CHUNKS = 50


@pytest.fixture(scope="module")
async def site(tmp_path_factory):
    """(cluster, a client of the probe through the proxy)"""
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    authority, tls = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(tls)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert nginx, "This test needs nginx; `make test` installs it where it can."
    url = f"https://127.0.0.1:{port}"

    cluster = Cluster(web=2, worker=2)
    cluster.env |= {
        "DJANGO_SETTINGS_MODULE": "hall_console.production",
        "DATABASE_URL": cluster.data.database_url,
        "REDIS_URL": cluster.data.redis_url,
        "AGENTHALL_PUBLIC_URL": url,
        "AGENTHALL_TRUSTED_PROXIES": "127.0.0.1/32",
        "AGENTHALL_WORKER_GRACE_SECONDS": "1",
    }
    with cluster:
        servers = " ".join(f"server {web.removeprefix('http://')} max_fails=0;" for web in cluster.urls.values())
        (folder / "nginx.conf").write_text(NGINX.format(servers=servers, port=port, root=ROOT))
        proxy = Child("nginx", [nginx, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"], log=folder / "log")
        proxy.start()

        def ready():
            assert proxy.running, proxy.last_words()
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/readyz", verify=tls).is_success

        await eventually(ready)
        yield cluster, Client(f"{url}/a2a/acme/probe", cluster.key(), tls=tls)
        proxy.stop()


async def test_cards_and_pages_know_that_they_are_behind_tls(site):
    cluster, probe = site
    async with httpx.AsyncClient(verify=probe.tls, timeout=60) as http:
        card = (await http.get(f"{probe.url}/.well-known/agent-card.json")).json()
        page = await http.get(f"{cluster.env['AGENTHALL_PUBLIC_URL']}/admin/", follow_redirects=True)
    assert card["supportedInterfaces"][0]["url"] == probe.url
    assert page.status_code == 200
    assert "Secure" in page.headers["Set-Cookie"] and "max-age" in page.headers["Strict-Transport-Security"]


async def test_processes_are_replaced_one_by_one_with_no_task_lost(site):
    cluster, probe = site
    replaced = asyncio.Event()

    async def send(text):
        """A request that meets a closing connection is sent again. The same message starts no second task."""
        for _ in range(5):
            with suppress(httpx.TransportError, httpx.HTTPStatusError):
                return await probe.send(text, wait=False, messageId=text)
        raise AssertionError("the site was down")

    async def load():
        tasks = {}
        while not replaced.is_set():
            text = f"sleep 0.5{len(tasks):04}"
            tasks[text] = await send(text)
            await asyncio.sleep(0.1)
        return tasks

    async def read(task_id):
        """Returns the chunks and how many connections it took, with no snapshot used after the first."""
        chunks, last_event_id = [], None
        for connections in range(1, 20):
            with suppress(httpx.TransportError, httpx.HTTPStatusError):
                async with probe.subscribe(task_id, last_event_id) as events:
                    async for event in events:
                        if "task" in event and not last_event_id:
                            chunks = artifact_text(event["task"]).split()
                        elif update := event.get("artifactUpdate"):
                            text = artifact_text({"artifacts": [update["artifact"]]})
                            chunks = (chunks if update.get("append") else []) + text.split()
                        elif event.get("statusUpdate", {}).get("status", {}).get("state") == "TASK_STATE_COMPLETED":
                            return chunks, connections
                        last_event_id = events.last_event_id
        raise AssertionError("the stream never reached its end")

    streamed = await send(f"chunks {CHUNKS} 100")
    paused = await send("ask")  # its stream lasts until it is answered, so it has to outlive both web processes
    async with asyncio.TaskGroup() as group:
        loading = group.create_task(load())
        streaming, waiting = group.create_task(read(streamed["id"])), group.create_task(read(paused["id"]))
        await probe.until(paused["id"], "input-required")
        for name in ("web-1", "worker-1", "web-2", "worker-2"):
            await asyncio.to_thread(cluster.restart, name, graceful=True)
        replaced.set()
        await probe.send("still here", taskId=paused["id"])

    assert streaming.result()[0] == [*map(str, range(CHUNKS))]
    assert waiting.result()[0] == ["still", "here"] and waiting.result()[1] > 1
    for text, task in loading.result().items():
        assert artifact_text(await probe.until(task["id"], "completed")) == text
    assert (await probe.call("ListTasks"))["totalSize"] == len(loading.result()) + 2
