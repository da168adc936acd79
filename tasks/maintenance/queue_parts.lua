--include parts

-- Reconciles the parts that one run has added.
--args: token text

fleet().reconcile_split(args.token)
return 1
