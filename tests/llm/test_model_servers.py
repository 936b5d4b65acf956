"""Both SDK adapters, through the real SDKs, against a server that each test starts on loopback."""

import json
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memlab.errors import InvalidInput, ModelError
from memlab.llm import answer, load_model

MESSAGES = [
    {"role": "system", "content": "Rules"},
    {"role": "system", "content": "Memories"},
    {"role": "user", "content": "Prefiero cursos en línea"},
]
HANG = object()
both = pytest.mark.parametrize("provider", ["openai", "anthropic"])


class Notebook:
    """Tools that write down a note."""

    def __init__(self):
        self.notes = []

    def schemas(self):
        parameters = {"type": "object", "properties": {"text": {"type": "string"}}}
        return [
            {"type": "function", "function": {"name": "note", "description": "…", "parameters": parameters}}
        ]

    def call(self, name, arguments):
        if name != "note" or not isinstance(arguments, dict):
            return {"ok": False, "error": "bad call"}
        self.notes.append(arguments["text"])
        return {"ok": True}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.headers.append(f"{self.path}\n{self.headers}")
        reply = self.server.replies.pop(0)
        if reply is HANG:
            self.server.finished.wait()
            return
        reply = (reply, {"message": "cursos en línea"}) if type(reply) is int else reply
        status, body = (reply[0], {"error": reply[1]}) if type(reply) is tuple else (200, reply)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.headers, server.finished = [], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.finished.set()
        server.shutdown()


def connect(server, provider, *replies, path="", **options):
    server.replies = list(replies)
    return load_model(f"{provider}:tiny:1b@http://127.0.0.1:{server.server_port}{path}", **options)


def says(provider, text, *arguments):
    """A reply in the provider's format, with one call to `note` for each of the arguments."""
    if provider == "anthropic":
        calls = [
            {"type": "tool_use", "id": f"c{n}", "name": "note", "input": a} for n, a in enumerate(arguments)
        ]
        return {"type": "message", "role": "assistant", "content": [{"type": "text", "text": text}, *calls]}
    calls = [
        {"id": f"c{n}", "type": "function", "function": {"name": "note", "arguments": a}}
        for n, a in enumerate(json.dumps(a) if isinstance(a, dict) else a for a in arguments)
    ]
    return {"choices": [{"message": {"role": "assistant", "content": text, "tool_calls": calls}}]}


def test_openai_gets_one_tool_message_for_each_parallel_call(server):
    calls = says("openai", None, {"text": "uno"}, {"text": "dos"})
    model, tools = connect(server, "openai", calls, says("openai", "Hecho"), temperature=0), Notebook()
    assert answer(model, MESSAGES, tools).text == "Hecho"
    assert tools.notes == ["uno", "dos"]
    first, second = server.requests
    merged = [{"role": "system", "content": "Rules\n\nMemories"}, MESSAGES[2]]
    assert first == {"model": "tiny:1b", "messages": merged, "tools": tools.schemas(), "temperature": 0}
    assert [call["id"] for call in second["messages"][2]["tool_calls"]] == ["c0", "c1"]
    assert second["messages"][3:] == [
        {"role": "tool", "tool_call_id": id, "content": '{"ok": true}'} for id in ("c0", "c1")
    ]


def test_anthropic_gets_its_thinking_back_and_all_results_in_one_turn(server):
    calls = says("anthropic", "Un momento", {"text": "uno"}, {"text": "dos"})
    calls["content"].insert(0, {"type": "thinking", "thinking": "Two notes.", "signature": "abc"})
    model, tools = connect(server, "anthropic", calls, says("anthropic", "Hecho")), Notebook()
    assert answer(model, MESSAGES, tools).text == "Hecho"
    assert tools.notes == ["uno", "dos"]
    first, second = server.requests
    assert (first["system"], first["messages"]) == ("Rules\n\nMemories", MESSAGES[2:])
    assert first["tools"][0]["input_schema"] == tools.schemas()[0]["function"]["parameters"]
    _, echoed, results = second["messages"]
    assert echoed == {"role": "assistant", "content": calls["content"]}
    assert [(r["tool_use_id"], r["is_error"]) for r in results["content"]] == [("c0", False), ("c1", False)]


@both
@pytest.mark.parametrize("broken", ['{"text": "cut o', ["a", "list"]])
def test_a_malformed_call_is_a_visible_error_and_spares_the_others(server, provider, broken):
    model = connect(server, provider, says(provider, "…", broken, {"text": "fine"}), says(provider, "Sorry"))
    tools = Notebook()
    assert [use.result["ok"] for use in answer(model, MESSAGES, tools).tool_calls] == [False, True]
    assert tools.notes == ["fine"]
    assert "bad call" in json.dumps(server.requests[1])


def test_arguments_sent_as_an_object_and_a_call_without_an_id_still_work(server):
    calls = {
        "choices": [{"message": {"tool_calls": [{"function": {"name": "note", "arguments": {"text": "a"}}}]}}]
    }
    tools = Notebook()
    answer(connect(server, "openai", calls, says("openai", "Done")), MESSAGES, tools)
    asked, result = server.requests[1]["messages"][2:]
    assert tools.notes == ["a"]
    assert asked["tool_calls"][0]["id"] == result["tool_call_id"] == "call_0_0"
    assert asked["tool_calls"][0]["function"]["arguments"] == '{"text": "a"}'


@both
def test_a_rate_limit_is_retried(server, provider):
    assert answer(connect(server, provider, 429, 429, says(provider, "Hi")), MESSAGES).text == "Hi"
    assert "tools" not in server.requests[-1]


@both
@pytest.mark.parametrize(
    ("reply", "cause"),
    [(429, "rate"), (401, "API key"), (HANG, "timed out"), (b"<html>", "not a chat"), ({}, "not a chat")],
)
def test_a_failure_names_its_cause_and_quotes_nobody(server, provider, reply, cause):
    model = connect(server, provider, reply, max_retries=0, timeout=0.1 if reply is HANG else 30)
    with pytest.raises(ModelError, match=cause) as failure:
        answer(model, MESSAGES)
    assert "cursos" not in str(failure.value)


@both
def test_a_server_that_is_not_running_is_reported(provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = load_model(
            f"{provider}:m@http://127.0.0.1:{unused.getsockname()[1]}", max_retries=0, timeout=9
        )
        with pytest.raises(ModelError, match="Cannot reach|timed out"):  # macOS drops the packets instead
            answer(model, MESSAGES)


@both
def test_the_providers_key_is_not_sent_to_another_server(server, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "for-the-provider")
    monkeypatch.setenv("MEMLAB_API_KEY", "for-this-server")
    answer(connect(server, provider, says(provider, "Hi")), MESSAGES)
    assert "for-this-server" in server.headers[0]
    assert "for-the-provider" not in server.headers[0]


@both
def test_a_missing_key_or_package_says_what_to_do(provider, monkeypatch):
    monkeypatch.delenv(f"{provider.upper()}_API_KEY", raising=False)
    with pytest.raises(ModelError, match=f"Set {provider.upper()}_API_KEY"):
        load_model(f"{provider}:m")
    monkeypatch.setitem(sys.modules, provider, None)
    with pytest.raises(ModelError, match=f"pip install {provider}"):
        load_model(f"{provider}:m")


def test_ollama_is_an_openai_server_with_a_usual_address():
    model = load_model("ollama:llama3.2:3b")  # making a model sends nothing
    assert (model.name, str(model.client.base_url)) == ("llama3.2:3b", "http://localhost:11434/v1/")


@pytest.mark.parametrize("description", ["", "llama3.2", "ollama:", "acme:m", "local:m@http://127.0.0.1"])
def test_a_bad_description_shows_the_right_form(description):
    with pytest.raises(InvalidInput, match="openai:NAME@URL"):
        load_model(description)


# What particular providers need


def ending(provider, reply, reason):
    """The reply, stopped for a reason that is given in OpenAI's words and then in Anthropic's."""
    if provider == "anthropic":
        return reply | {"stop_reason": reason[1]}
    return {"choices": [reply["choices"][0] | {"finish_reason": reason[0]}]}


def events(*items):
    lines = (f"event: {item.get('type', 'message')}\ndata: {json.dumps(item)}\n\n" for item in items)
    return "".join(lines).encode()


def streamed(provider, *pieces, finished=True):
    if provider == "openai":
        chunks = [
            {"delta": {"role": "assistant"} | piece}
            if isinstance(piece, dict)
            else {"delta": {"content": piece}}
            for piece in pieces
        ]
        chunks += [{"delta": {}, "finish_reason": "stop"}] * finished
        return events(
            *({"object": "chat.completion.chunk", "choices": [{"index": 0} | each]} for each in chunks)
        )
    usage = {"usage": {"input_tokens": 1, "output_tokens": 1}}
    return events(
        {"type": "message_start", "message": {"role": "assistant", "content": []} | usage},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": p}}
            for p in pieces
        ),
        *[{"type": "message_delta", "delta": {"stop_reason": "end_turn"}} | usage] * finished,
    )


@both
def test_two_user_turns_in_a_row_are_merged(server, provider):
    answer(connect(server, provider, says(provider, "Hi")), [MESSAGES[2], MESSAGES[2]])
    assert [turn["role"] for turn in server.requests[0]["messages"]] == ["user"]


@both
def test_a_reply_that_ran_out_of_tokens_is_never_a_finished_or_empty_answer(server, provider):
    length, tools = ("length", "max_tokens"), Notebook()
    replies = [says(provider, "Half a"), says(provider, ""), says(provider, "…", {"text": "Likes"})]
    model = connect(server, provider, *(ending(provider, reply, length) for reply in replies))
    assert answer(model, MESSAGES, tools).cut_short
    for _ in replies[1:]:
        with pytest.raises(ModelError, match="ran out of tokens"):
            answer(model, MESSAGES, tools)
    assert tools.notes == []


@pytest.mark.parametrize(
    ("provider", "reply", "cause"),
    [
        ("openai", {"choices": [{"message": {"refusal": "No."}}]}, "refused"),
        ("openai", ending("openai", says("openai", ""), ["content_filter"]), "refused"),
        ("anthropic", says("anthropic", "I") | {"stop_reason": "refusal"}, "refused"),
        ("anthropic", says("anthropic", "I") | {"stop_reason": "model_context_window_exceeded"}, "too long"),
        ("anthropic", (400, {"message": "prompt is too long: 9 tokens > 8 maximum"}), "too long"),
        (
            "openai",
            (400, {"message": "cursos", "code": "context_length_exceeded", "param": "messages"}),
            "too long",
        ),
        ("openai", (400, {"message": "request (9 tokens) exceeds the available context size"}), "too long"),
        (
            "openai",
            (400, {"message": "Use 'max_completion_tokens'. cursos", "param": "max_tokens"}),
            "max_tokens, max_completion_tokens",
        ),
        ("openai", (400, {"message": "Set reasoning_effort to 'none' to use tools."}), "reasoning_effort"),
        ("anthropic", (400, {"message": "top_k: Extra inputs are not permitted"}), "top_k"),
        ("openai", (400, {"message": '"auto" tool choice requires --enable-auto-tool-choice'}), "vLLM"),
    ],
)
def test_a_refusal_an_overfull_context_and_a_rejected_option_are_each_named(server, provider, reply, cause):
    with pytest.raises(ModelError, match=cause) as failure:
        answer(connect(server, provider, reply, top_k=3), MESSAGES)
    assert "cursos" not in str(failure.value)


def test_extra_fields_go_back_between_tool_steps(server):
    calls, signature = says("openai", None, {"text": "uno"}), {"google": {"thought_signature": "abc"}}
    sent = calls["choices"][0]["message"]
    sent["reasoning_content"], sent["tool_calls"][0]["extra_content"] = "One note.", signature
    answer(connect(server, "openai", calls, says("openai", "Hecho")), MESSAGES, Notebook())
    assert server.requests[1]["messages"][2] == sent | {"content": ""}


@pytest.mark.parametrize(
    ("body", "notes"),
    [
        ('{"name": "note", "arguments": {"text": "a"}}', ["a"]),
        (
            '[{"name": "note", "arguments": {"text": "a"}}, {"name": "note", "arguments": {"text": "b"}}]',
            ["a", "b"],
        ),
        ("[]", []),
    ],
)
def test_calls_that_a_server_leaves_in_the_text_are_run(server, body, notes):
    text, tools = f"Hecho <tool_call>{body}</tool_call>", Notebook()
    model = connect(server, "openai", says("openai", text), says("openai", "Hecho"))
    assert (answer(model, MESSAGES, tools).text, tools.notes) == ("Hecho", notes)
    assert not notes or server.requests[1]["messages"][2] == {"role": "assistant", "content": text}


def test_a_context_that_ollama_would_silently_cut_is_refused_until_the_window_is_raised(server):
    long = [{"role": "user", "content": "word " * 5000}]
    with pytest.raises(ModelError, match="OLLAMA_CONTEXT_LENGTH"):
        answer(connect(server, "ollama"), long)
    assert answer(connect(server, "ollama", says("openai", "Hi"), window=16384), long).text == "Hi"
    assert len(server.requests) == 1 and "window" not in server.requests[0]


@both
def test_a_reply_is_shown_as_it_is_written_and_a_broken_stream_is_an_error(server, provider):
    model = connect(
        server, provider, streamed(provider, "Ho", "la"), streamed(provider, "Ho", finished=False)
    )
    pieces = []
    assert answer(model, MESSAGES, on_text=pieces.append).text == "Hola" and pieces == ["Ho", "la"]
    with pytest.raises(ModelError, match="before the end"):
        answer(model, MESSAGES, on_text=pieces.append)


def test_streamed_calls_are_run_and_never_shown(server):
    call = {
        "index": 0,
        "id": "c0",
        "type": "function",
        "function": {"name": "note", "arguments": '{"text": '},
    }
    standard = streamed(
        "openai", {"tool_calls": [call]}, {"tool_calls": [{"index": 0, "function": {"arguments": '"a"}'}}]}
    )
    tagged = streamed(
        "openai", "<think>Hm</think><tool", '_call>{"name": "note", "arguments": {"text": "b"}}'
    )
    tools, pieces = Notebook(), []
    answer(
        connect(server, "openai", standard, tagged, streamed("openai", "1 <", " 2")),
        MESSAGES,
        tools,
        on_text=pieces.append,
    )
    assert (tools.notes, "".join(pieces)) == (["a", "b"], "1 < 2")
    assert server.requests[1]["messages"][2] == {
        "role": "assistant",
        "content": "",
        "tool_calls": [
            {"id": "c0", "type": "function", "function": {"name": "note", "arguments": '{"text": "a"}'}}
        ],
    }


USAGE = {
    "openai": {"prompt_tokens": 70, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 40}},
    "anthropic": {
        "input_tokens": 10,
        "cache_creation_input_tokens": 20,
        "cache_read_input_tokens": 40,
        "output_tokens": 5,
    },
}


@both
def test_tokens_are_as_the_provider_counted_them_with_cached_ones_as_input(server, provider):
    usage = {"usage": USAGE[provider]}
    last = {
        "openai": {"object": "chat.completion.chunk", "choices": []},
        "anthropic": {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    }
    whole, stream = says(provider, "Hi"), streamed(provider, "Hi") + events(last[provider] | usage)
    model = connect(server, provider, whole | usage, stream, whole)
    replies = [
        model.complete(MESSAGES, [], []),
        model.stream(MESSAGES, [], [], len),
        model.complete(MESSAGES, [], []),
    ]
    assert [(each.input_tokens, each.output_tokens) for each in replies] == [(70, 5), (70, 5), (None, None)]
    assert provider == "anthropic" or server.requests[1]["stream_options"] == {"include_usage": True}


@both
@pytest.mark.parametrize("text", ["Noted.", ""])
def test_nothing_after_a_tool_result_finishes_the_turn(server, provider, text):
    nothing = says(provider, "") | {"content": []}
    result = answer(
        connect(server, provider, says(provider, text, {"text": "a"}), nothing), MESSAGES, Notebook()
    )
    assert (result.text, result.cut_short, len(result.tool_calls)) == (text, False, 1)


@pytest.mark.parametrize("ids", [({"id": "c0"}, {"id": "c1"}), ({}, {})])
def test_streamed_calls_without_an_index_are_run(server, ids):
    pieces = [
        ids[0] | {"function": {"name": "note", "arguments": '{"text": '}},
        {"function": {"arguments": '"a"}'}},
        ids[1] | {"function": {"name": "note", "arguments": '{"text": "b"}'}},
    ]
    calls, tools = streamed("openai", *({"tool_calls": [piece]} for piece in pieces)), Notebook()
    answer(connect(server, "openai", calls, streamed("openai", "Done")), MESSAGES, tools, on_text=len)
    assert tools.notes == ["a", "b"]


def test_a_model_that_was_seen_to_think_unmarked_has_its_thoughts_held_back(server):
    thinking, pieces = streamed("openai", "Hm", "</think>", "Hi"), []
    model = connect(server, "openai", thinking, thinking, streamed("openai", "Bye"))
    assert [answer(model, MESSAGES, on_text=pieces.append).text for _ in range(3)] == ["Hi", "Hi", "Bye"]
    assert pieces == ["Hm", "\n\n", "Hi", "Hi", "Bye"]


@both
@pytest.mark.parametrize(
    "call", ['<tool_call>{"name": "note"}</tool_call>', '{"name": "a", "arguments": {}}']
)
def test_with_no_tools_on_offer_a_call_is_never_shown(server, provider, call):
    model, pieces = (
        connect(server, provider, says(provider, f"Hi {call}"), streamed(provider, "Hi ", *call)),
        [],
    )
    assert answer(model, MESSAGES).text == answer(model, MESSAGES, on_text=pieces.append).text == "Hi"
    assert pieces == ["Hi"]


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/"])
@pytest.mark.parametrize(
    ("provider", "route"), [("anthropic", "/v1/messages"), ("ollama", "/v1/chat/completions")]
)
def test_an_address_works_with_or_without_v1(server, provider, route, path):
    answer(connect(server, provider, says(provider, "Hi"), path=path), MESSAGES)
    assert server.headers[0].splitlines()[0] == route


def test_a_404_names_v1(server):
    with pytest.raises(ModelError, match="/v1"):
        answer(connect(server, "openai", 404), MESSAGES)


@both
def test_only_a_providers_own_models_are_taken_to_handle_tools_unless_told(server, provider, monkeypatch):
    monkeypatch.delenv(f"{provider.upper()}_BASE_URL", raising=False)
    assert load_model(f"{provider}:m", api_key="k").handles_tools  # making a model sends nothing
    assert not load_model(f"{provider}:m", api_key="k", handles_tools=False).handles_tools
    assert not connect(server, provider).handles_tools and not connect(server, "ollama").handles_tools
    model = connect(server, provider, says(provider, "Hi"), handles_tools=True)
    answer(model, MESSAGES)
    assert model.handles_tools and "handles_tools" not in server.requests[0] | model.settings
