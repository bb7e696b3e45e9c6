"""Files that hold roads and results in other tools' formats."""
