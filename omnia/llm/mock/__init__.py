"""A seeded stand-in for a model. It goes by the fields in its prompt, however the template words the rest."""

import importlib

from omnia.llm.model import Completion, ModelError, Request

# The module of this package that plays each role, through its `reply(request)`.
_PLAYERS = {
    "actor": "actor",
    "decoder": "decoder",
    "extractor": "extractor",
    "architect": "architect",
    "appraiser": "minds",
    "summariser": "minds",
    "planner": "ledger",
    "estimator": "ledger",
    "reviewer": "ledger",
}


class Mock:
    def complete(self, request: Request) -> Completion:
        if request.role not in _PLAYERS:
            raise ModelError(f"the mock cannot play the role {request.role}. Choose a provider, or script its replies.")
        text: str = importlib.import_module(f"{__name__}.{_PLAYERS[request.role]}").reply(request)
        return Completion(text, "mock", (len(request.prompt) + 3) // 4, (len(text) + 3) // 4)
