"""`mike serve` under load: replicas of one saved index, and many clients at once.

    python benchmarks/serving.py --knowledge DOCUMENTS [--model MODEL]

A conversation asks about a heading and then for more. Its turns go to the replicas in rotation, and every other
conversation is streamed. Each must get the very replies that it got from one replica with no other client.
"""

import argparse
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import openai
import psutil

from chat_mike.documents import read_paths
from chat_mike.documents.titles import SEPARATOR

MIKE = [sys.executable, "-m", "chat_mike"]
ROUNDS = 4  # Memory is read after each.


class Replica(NamedTuple):
    process: psutil.Popen
    client: openai.OpenAI


class Talk(NamedTuple):
    replies: list[str] | None  # None if a request failed
    seconds: list[float]


@contextmanager
def replica(arguments: Sequence[str]) -> Iterator[Replica]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with psutil.Popen([*MIKE, "serve", *arguments, "--port", str(port)], stdout=subprocess.PIPE) as process:
        try:
            if not process.stdout.readline():
                sys.exit("A replica did not start.")
            yield Replica(process, openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="-", max_retries=0))
        finally:
            process.terminate()


def talk(question: str, replicas: Iterator[Replica], stream: bool) -> Talk:
    messages: list[Any] = []
    seconds = []
    for utterance in (question, "Tell me more."):
        messages.append({"role": "user", "content": utterance})
        create, start = next(replicas).client.chat.completions.create, time.perf_counter()
        try:
            if stream:
                chunks = create(model="mike", messages=messages, stream=True)
                reply = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
            else:
                reply = create(model="mike", messages=messages).choices[0].message.content or ""
        except openai.APIError:
            return Talk(None, [])
        seconds.append(time.perf_counter() - start)
        messages.append({"role": "assistant", "content": reply})
    return Talk([message["content"] for message in messages[1::2]], seconds)


def latency(talks: Sequence[Talk]) -> str:
    cuts = quantiles([seconds for each in talks for seconds in each.seconds], n=100, method="inclusive")
    return ", ".join(f"p{percent} {cuts[percent - 1]:.2f} s" for percent in (50, 95, 99))


def measure(replicas: list[Replica], questions: list[str], conversations: int, clients: int) -> bool:
    def converse(number: int) -> Talk:
        rotation = islice(cycle(replicas), number % len(replicas), None)
        return talk(questions[number % len(questions)], rotation, stream=bool(number // len(replicas) % 2))

    def cpu_seconds() -> float:
        return sum(sum(each.process.cpu_times()[:2]) for each in replicas)

    cpu_before = cpu_seconds()
    alone = [talk(question, cycle(replicas[:1]), stream=False) for question in questions]
    print(f"One client: {latency(alone)}; {len({str(each.replies) for each in alone})} distinct conversations")
    print(f"CPU: {(cpu_seconds() - cpu_before) / sum(len(each.seconds) for each in alone):.3f} s a reply")
    talks: list[Talk] = []
    start, cpu_before = time.perf_counter(), cpu_seconds()
    with ThreadPoolExecutor(clients) as pool:
        for part in range(1, ROUNDS + 1):
            talks += pool.map(converse, range(len(talks), conversations * part // ROUNDS))
            megabytes = ", ".join(f"{each.process.memory_info().rss / 1e6:.0f}" for each in replicas)
            print(f"After {len(talks):,} conversations: {megabytes} MB", flush=True)
    replies = sum(len(each.seconds) for each in talks)
    print(f"{clients} clients: {latency(talks)}; {replies / (time.perf_counter() - start):.1f} replies a second")
    print(f"CPU: {(cpu_seconds() - cpu_before) / replies:.3f} s a reply")
    lost = sum(each.replies is None for each in talks)
    mixed = sum(each.replies not in (None, right.replies) for each, right in zip(talks, cycle(alone)))
    print(f"Lost: {lost}. Mixed up: {mixed}.")
    return not lost and not mixed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--knowledge", nargs="+", required=True)
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--conversations", type=int, default=1000)
    parser.add_argument("--questions", type=int, default=25, help="how many distinct ones")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--replicas", type=int, default=2)
    args = parser.parse_args()
    titles = list(dict.fromkeys(piece["title"] for piece in read_paths(args.knowledge).pieces))
    spread = titles[:: max(1, len(titles) // args.questions)][: args.questions]
    questions = [f"What should I know about {': '.join(title.split(SEPARATOR)[-2:])}?" for title in spread]

    with TemporaryDirectory() as folder, ExitStack() as running:
        index = str(Path(folder, "index.safetensors"))
        subprocess.run([*MIKE, "index", args.model, "--knowledge", *args.knowledge, "--output", index], check=True)
        replicas = [running.enter_context(replica([args.model, "--knowledge", index])) for _ in range(args.replicas)]
        passed = measure(replicas, questions, args.conversations, args.clients)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
