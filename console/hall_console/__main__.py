from hall_console.cli import main

main()
