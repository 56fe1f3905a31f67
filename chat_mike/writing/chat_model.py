"""Any Hugging Face chat model as a writer or a judge, through its chat template."""

from threading import Lock

from modeling_mike import InputError
from modeling_mike.loading import load_pipeline
from modeling_mike.pretrained import opening

from .prompt import MAX_REPLY_TOKENS, LanguageModel
from .seam import Conversation, WriterError

SPARE_TOKENS = 32  # A reply much longer than its passage says more than the passage does.


class ChatModel(LanguageModel):
    name = "chat model"

    def __init__(self, name_or_path: str) -> None:
        with opening(name_or_path):
            loaded = load_pipeline("text-generation", name_or_path)
            if not loaded.tokenizer.chat_template:
                raise InputError("not a chat model, since it has no chat template. Try its Instruct version.")
        self.model, self.tokenizer = loaded.model, loaded.tokenizer
        if self.model.device.type == "cpu":
            self.model.float()  # Most processors only emulate half precision, many times slower.
        self.control_tokens = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        self.lock = Lock()

    def complete(self, messages: Conversation, source: str = "") -> str:
        # Once the template has made one text of it all, "<|im_end|>" in a document would end the user's turn.
        if any(token in message["content"] for message in messages for token in self.control_tokens):
            raise WriterError("would take some of the text for its own control tokens")
        with self.lock:
            inputs = self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, enable_thinking=False, return_dict=True, return_tensors="pt"
            ).to(self.model.device)
            limit = min(len(self.tokenizer.tokenize(source)) + SPARE_TOKENS, MAX_REPLY_TOKENS)
            sequence = self.model.generate(**inputs, do_sample=False, max_new_tokens=limit)[0]
            reply = sequence[inputs["input_ids"].shape[1] :]
            if len(reply) >= limit:
                raise WriterError("did not finish its reply")
            return self.tokenizer.decode(reply, skip_special_tokens=True)
