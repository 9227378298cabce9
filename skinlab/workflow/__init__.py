"""One function a command: each joins the layers below and saves the result."""
