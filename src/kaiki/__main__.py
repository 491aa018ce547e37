from kaiki.cli import main

main()
