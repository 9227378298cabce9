"""Gemini through google-genai, with an API key or on Vertex AI. Key and endpoint come from the environment."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from google import genai
from google.auth.exceptions import DefaultCredentialsError, RefreshError
from google.genai import errors, types

from skinlab.errors import SkinlabError
from skinlab.llm.faults import Fault, Refused, Stop, TryAgain, as_fault, asked_wait, http_fault, without_keys
from skinlab.llm.prompt import Prompt
from skinlab.llm.replies import Reply
from skinlab.llm.settings import NO_KEY, ModelSettings

_NO_LOGIN = "Vertex AI has no valid login: run `gcloud auth application-default login`, and set GOOGLE_CLOUD_PROJECT."


class Gemini:
    """A provider. One client serves every thread."""

    def __init__(self, settings: ModelSettings) -> None:
        # The name becomes part of an address that the key is sent to.
        if not re.fullmatch(r"([\w-]+/)*\w[\w.@-]*", settings.model):
            raise SkinlabError(f'"{settings.model}" is not the name of a Gemini model. Correct it in study.toml.')
        for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY"):
            if not re.fullmatch(r"[!-~]*", os.environ.get(name, "").strip()):
                raise SkinlabError(f"{name} holds a space or another character that no key has. Set it again.")
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=settings.concurrency)
        options = types.HttpOptions(timeout=max(round(settings.timeout * 1000), 1), client_args={"limits": limits})
        self.model = settings.model
        try:
            self.client = genai.Client(http_options=options)
        except DefaultCredentialsError:
            raise SkinlabError(_NO_LOGIN) from None
        except ValueError as error:
            raise SkinlabError(NO_KEY if "API key" in str(error) else without_keys(str(error))) from None

    def __call__(self, prompt: Prompt) -> Reply:
        """One call, with no retry."""
        config = _config(prompt)
        config.automatic_continuation = False
        config.automatic_function_calling = types.AutomaticFunctionCallingConfig(disable=True)
        with _faults():
            return _reply(self.client.models.generate_content(model=self.model, contents=prompt.text, config=config))

    def submit(self, label: str, prompts: Mapping[str, Prompt]) -> str:
        """Start a batch job, and give its name. This is never retried: a second request would be a second job."""
        requests = [
            types.InlinedRequest(contents=prompt.text, config=_config(prompt), metadata={"key": key})
            for key, prompt in prompts.items()
        ]
        waiting = types.CreateBatchJobConfig(display_name=label, http_options=types.HttpOptions(timeout=600_000))
        with _faults():
            return str(self.client.batches.create(model=self.model, src=requests, config=waiting).name or "")

    def find(self, label: str) -> str:
        """The name of the job that was submitted under this label; "" if there is none."""
        with _faults():
            return next((str(job.name) for job in self.client.batches.list() if job.display_name == label), "")

    def collect(self, name: str) -> tuple[str, dict[str, Reply] | None]:
        """A job's state, and its replies by key once it has ended."""
        with _faults():
            try:
                job = self.client.batches.get(name=name)
            except errors.ClientError as error:
                if error.code != 404:
                    raise
                return "not found", None
        state = job.state.name.removeprefix("JOB_STATE_").lower() if job.state else "unknown"
        if not job.done:
            return state, None
        return state, {
            (entry.metadata or {}).get("key", ""): _reply(entry.response)
            if entry.response
            else Reply(problem=without_keys(f"Failed in the batch: {entry.error and entry.error.message}"))
            for entry in (job.dest and job.dest.inlined_responses) or ()
        }


def _config(prompt: Prompt) -> types.GenerateContentConfig:
    settings = prompt.settings
    level = settings.thinking and types.ThinkingLevel(settings.thinking.upper())
    return types.GenerateContentConfig(
        system_instruction=prompt.system,
        response_mime_type="application/json",
        response_json_schema=prompt.schema,
        temperature=settings.temperature,
        max_output_tokens=settings.max_output_tokens,
        thinking_config=types.ThinkingConfig(thinking_level=level) if level else None,
    )


def _reply(response: types.GenerateContentResponse) -> Reply:
    finish = response.candidates[0].finish_reason if response.candidates else None
    blocked = response.prompt_feedback and response.prompt_feedback.block_reason
    problem = ""
    if blocked:
        problem = f"The prompt was blocked ({blocked.name})."
    elif finish == types.FinishReason.MAX_TOKENS:
        problem = "The reply was cut short. Raise max_output_tokens, or lower thinking."
    elif finish not in (None, types.FinishReason.STOP):
        problem = f"The reply was blocked or broken off ({finish.name})."
    usage = response.usage_metadata
    return Reply(
        text=response.text or "",
        input_tokens=usage.prompt_token_count if usage else None,
        output_tokens=(usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0) if usage else None,
        model=response.model_version or "",
        problem=problem,
    )


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except errors.APIError as error:
        raise _api_fault(error) from None
    except (json.JSONDecodeError, errors.UnknownApiResponseError):
        raise TryAgain("The server's answer was not JSON; a proxy or a login page may be in the way.") from None
    except (DefaultCredentialsError, RefreshError):
        raise Refused(_NO_LOGIN) from None
    except Exception as error:
        raise as_fault(error) from None


def _api_fault(error: errors.APIError) -> Fault:
    details: Any = json.dumps(error.details, default=str)
    message = str(error.message or error.status)
    if error.code == 429 and re.search(r'"quotaId": "[^"]*PerDay', details):
        return Stop("The key's daily quota is used up.")
    if error.code == 400 and re.search("API_KEY_|API key", details):
        return http_fault(401, message)
    if error.status == "FAILED_PRECONDITION":
        return Refused(f"Gemini cannot be used from here or on this plan. ({message})")
    delay = re.search(r'"retryDelay": "(\d+(\.\d+)?)s"', details)
    return http_fault(error.code, message, max(float(delay[1]) if delay else 0, asked_wait(error.response)))
