"""The plain script that people write first. It keeps nothing."""

from typing import Any

import aiohttp
import uvloop

from .job import JOB, run_items


async def main() -> None:
    url = f"{JOB['url']}/chat/completions"

    async def ask(body: dict[str, Any]) -> Any:
        async with session.post(url, json=body) as response:
            return (await response.json())["choices"][0]["message"]["content"]

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), raise_for_status=True
    ) as session:
        await run_items(ask)


uvloop.run(main())
