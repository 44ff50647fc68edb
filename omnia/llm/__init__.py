"""Model providers, behind one small interface."""

from omnia.llm.embedding import Embedder, embedder_of
from omnia.llm.model import Completion, Message, Model, ModelError, Request
from omnia.llm.router import Models
from omnia.llm.scripted import Scripted

__all__ = ["Completion", "Embedder", "Message", "Model", "ModelError", "Models", "Request", "Scripted", "embedder_of"]
