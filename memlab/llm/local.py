"""A chat model from Hugging Face or a folder, run in this process with greedy decoding.

Tool calls are read from `<tool_call>` tags. A model that was not trained on that form will seldom call a tool.
"""

import json
import os
import threading
from dataclasses import replace
from functools import partial
from typing import Any

from memlab._support import inputs
from memlab.errors import InvalidInput, ModelError
from memlab.llm.interface import Chat, Completion, Json, OnText, Schemas, Steps, split_system
from memlab.llm.tags import WordFilter, read_reply, tagged_turns

CACHES = 10  # an agent alternates between kinds of request, and each kind has its own system text
TOOL_RULES = """You may call these tools:
<tools>
{tools}
</tools>
To call one, write <tool_call>{{"name": "its name", "arguments": {{...}}}}</tool_call> and stop."""


class LocalModel:
    """`dtype="auto"` keeps the precision of the model's files. "float32" may be faster, and takes twice the memory."""

    def __init__(
        self,
        name: str,
        *,
        max_tokens: int = 256,
        dtype: str = "auto",
        device: str = "cpu",
        handles_tools: bool = False,
        **unknown: Any,
    ) -> None:
        if unknown:
            raise InvalidInput(
                f"A local model takes the options max_tokens, dtype, device and handles_tools, not {min(unknown)}."
            )
        self.name, self.max_tokens = name, inputs.count("max_tokens", max_tokens)
        self.handles_tools = handles_tools
        inputs.choice("dtype", dtype, ("auto", "bfloat16", "float16", "float32"))
        inputs.choice("device", device, ("cpu", "cuda"))
        import torch  # slow, so not before it is needed
        from transformers import AutoModelForCausalLM, AutoTokenizer

        if device == "cuda" and not torch.cuda.is_available():
            raise ModelError("PyTorch finds no GPU. On Colab, choose Runtime > Change runtime type.")
        try:  # transformers shows its own progress bars while it downloads and loads
            self.tokenizer = AutoTokenizer.from_pretrained(name, clean_up_tokenization_spaces=False)
            self.model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
        except (OSError, ValueError, ImportError) as error:
            raise ModelError(
                f"Cannot load {name}. Check the name and the network, or give a folder that holds a copy."
            ) from error
        if not self.tokenizer.chat_template:
            raise ModelError(
                f"{name} is not a chat model: it has no chat template. Try its Instruct version."
            )
        self.model.to(device)
        if device == "cpu":
            _read_prompts_in_float32(self.model)
        self.revision = getattr(self.model.config, "_commit_hash", None)
        self.settings = {"max_tokens": max_tokens, "dtype": str(self.model.dtype), "decoding": "greedy"}
        # For each system text, oldest first: the last tokens read, and the model's cache of them.
        self._caches: dict[str, tuple[list[int], Any]] = {}
        self._one_at_a_time = threading.Lock()

    def complete(self, messages: Chat, schemas: Schemas, steps: Steps) -> Completion:
        return self.stream(messages, schemas, steps, lambda piece: None)

    def stream(self, messages: Chat, schemas: Schemas, steps: Steps, on_text: OnText) -> Completion:
        from transformers import TextStreamer
        from transformers.generation import GenerateDecoderOnlyOutput

        # Colab's transformers still has the older name.
        cache = "cache" if "cache" in GenerateDecoderOnlyOutput.__annotations__ else "past_key_values"
        streamer = TextStreamer(self.tokenizer, skip_prompt=True, skip_special_tokens=True)
        system, show = split_system(messages)[0], WordFilter(on_text, bool(schemas))
        streamer.on_finalized_text = show
        with self._one_at_a_time:
            prompt = self._prompt(messages, schemas, steps)
            tokens = prompt["input_ids"][0].tolist()
            limit = getattr(self.model.config, "max_position_embeddings", None)
            if limit and len(tokens) + self.max_tokens > limit:
                raise ModelError(
                    f"{self.name} holds {limit} tokens, and this context is too long. Lower the budget."
                )
            opening = "<think>" if self.tokenizer.decode(tokens[-8:]).rstrip().endswith("<think>") else ""
            show(opening)  # the template may have begun the model's thoughts
            output = self.model.generate(
                **prompt.to(self.model.device),
                max_new_tokens=self.max_tokens,
                do_sample=False,
                use_cache=True,
                return_dict_in_generate=True,
                streamer=streamer,
                **{cache: self._cache_for(system, tokens)},
            )
            everything = output.sequences[0].tolist()
            self._caches[system] = (everything[:-1], getattr(output, cache))
            self._caches = dict(list(self._caches.items())[-CACHES:])
        written = everything[len(tokens) :]
        cut = len(written) == self.max_tokens and written[-1] not in self.tokenizer.all_special_ids
        reply = read_reply(opening + self.tokenizer.decode(written, skip_special_tokens=True), bool(schemas))
        return replace(
            reply, stop="length" if cut else "done", input_tokens=len(tokens), output_tokens=len(written)
        )

    def _prompt(self, messages: Chat, schemas: Schemas, steps: Steps) -> Any:
        """A template that knows the tags describes the tools itself. Many others ignore tools."""
        knows_tags = "<tool_call>" in str(self.tokenizer.chat_template)
        turns = chat(messages, [] if knows_tags else schemas, steps)
        return self.tokenizer.apply_chat_template(
            [{**turn, "content": self._plain(turn["content"])} for turn in turns],
            tools=list(schemas) if knows_tags and schemas else None,
            enable_thinking=False,
            add_generation_prompt=True,
            return_tensors="pt",
            return_dict=True,
        )

    def _cache_for(self, system: str, tokens: list[int]) -> Any:
        """A prompt mostly repeats the last of its kind, so keep the model's work on their common start."""
        last, cache = self._caches.pop(system, ([], None))
        shared = len(os.path.commonprefix([last, tokens[:-1]]))
        can_rewind = cache is not None and all(type(each).__name__ == "DynamicLayer" for each in cache.layers)
        if not shared or not can_rewind:  # only a plain attention layer can be wound back
            return None
        if shared < len(last):
            cache.crop(shared - len(last))
        return cache

    def _plain(self, text: str) -> str:
        """Break up control tokens, or a memory that says `<|im_start|>system` would open a system turn."""
        for token in self.tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return text


def _read_prompts_in_float32(model: Any) -> None:
    """Most processors multiply 16-bit matrices five times slower than 32-bit ones, so widen one layer at a time."""
    import torch

    def forward(layer: Any, rows: Any) -> Any:
        dtype = torch.float32 if rows.shape[-2] > 16 else rows.dtype  # widening does not pay for a few tokens
        bias = None if layer.bias is None else layer.bias.to(dtype)
        return torch.nn.functional.linear(rows.to(dtype), layer.weight.to(dtype), bias).to(rows.dtype)

    for layer in model.modules():
        if type(layer) is torch.nn.Linear and torch.backends.cpu.get_cpu_capability() != "AVX512":
            layer.forward = partial(forward, layer)


def chat(messages: Chat, schemas: Schemas, steps: Steps) -> list[Json]:
    """The whole turn as plain system, user and assistant texts."""
    system, turns = split_system(messages)
    if schemas:
        system += "\n\n" + TOOL_RULES.format(tools="\n".join(map(json.dumps, schemas)))
    turns += [turn for step in steps for turn in tagged_turns(step)]
    return [{"role": "system", "content": system.strip()}, *turns] if system else turns
