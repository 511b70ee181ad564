"""The isolated process that runs models. It imports nothing from the host, and knows nothing of questions."""
