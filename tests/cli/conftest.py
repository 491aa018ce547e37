from cli.running import cli, folder  # noqa: F401
