from psoengine_cli.main import main

main()
