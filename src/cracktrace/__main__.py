from cracktrace.cli.main import main

raise SystemExit(main())
