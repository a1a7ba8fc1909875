# What each stage's owner answers for.
architect: Decides how the feature is to be built, and names the files that it will touch.
implementer: Changes the product and its tests, and runs them.
reviewer: Judges whether the change is correct, clear and within its scope.
security: Looks for unchecked input, leaked secrets and missing access control in the change.
qa: Checks each acceptance criterion by running the product or its tests.
leader: Sums up what was delivered and what was left for later.
