"""The same script on the OpenAI SDK, with its aiohttp transport, which it recommends for many calls."""

from typing import Any

import openai
import uvloop

from .job import JOB, run_items


async def main() -> None:
    async def ask(body: dict[str, Any]) -> Any:
        return (await client.chat.completions.create(**body)).choices[0].message.content

    transport = openai.DefaultAioHttpClient()
    async with openai.AsyncOpenAI(base_url=JOB["url"], api_key="unused", http_client=transport) as client:
        await run_items(ask)


uvloop.run(main())
