"""Tiny models for the writers and their check, and an endpoint on the loopback interface."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification, LlamaConfig, LlamaForCausalLM

CHAT_TEMPLATE = "{% for m in messages %}{{ m.role }} {{ m.content }} </s> {% endfor %}assistant"
SHAPE = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


def save_entailment(folder, encoder, labels=("contradiction", "entailment", "neutral")):
    """It finds every claim entailed, which leaves the rules on words to do the work."""
    tokenizer = AutoTokenizer.from_pretrained(encoder, model_max_length=512)
    config = BertConfig(vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), **SHAPE)
    model = BertForSequenceClassification(config)
    model.classifier.bias.data = torch.tensor([10.0 * (label.lower() == "entailment") for label in labels])
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return str(folder)


def save_chat_model(folder, seq2seq, chat_template=CHAT_TEMPLATE, ends=True):
    """It answers everything with "honey": once if it `ends`, or else for ever."""
    tokenizer = AutoTokenizer.from_pretrained(seq2seq)
    tokenizer.chat_template = chat_template
    honey, end = tokenizer.convert_tokens_to_ids(["honey", "</s>"])
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), eos_token_id=end, pad_token_id=0, **SHAPE))
    model.generation_config.sequence_bias = [[[honey], 10.0], [[honey, end], 20.0 * ends]]
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return str(folder)


def completion(content, finish_reason="stop", **more):
    message = {"content": content, **more}
    return json.dumps({"choices": [{"message": message, "finish_reason": finish_reason}]}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body, "socket": self.request})
        status, parts = self.server.respond(body)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            for part in parts:
                self.wfile.write(part)

    def log_message(self, *args):
        pass


@contextmanager
def endpoint():
    """Set the server's `status`, and the `parts` of its response's body, or else `respond`. It keeps its `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.status, server.parts, server.requests = 200, [], []
        server.respond = lambda body: (server.status, server.parts)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            yield server
        finally:
            server.shutdown()
