from lightning_zoo.cli import main

raise SystemExit(main())
