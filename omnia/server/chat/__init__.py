"""OpenAI's chat API, for front ends such as SillyTavern."""
