# The mine, and publishing, without a master.
cases:
  - name: a mine of its own
    config: "mine_functions: {test.echo: {text: hi}, me: [mine_function: grains.item, id, allow_tgt: other]}"
    run:
      - salt-call --local mine.update
      - salt-call --local mine.send test.arg_clean 1 a=b
      - salt-call --local mine.get 'so*' me
      - salt-call --local mine.delete me
      - salt-call --local mine.get '*' '[me, test.echo, test.arg_clean]'
      - salt-call --local mine.flush
      - salt-call --local mine.get '*' test.echo
  - name: nothing to put in it
    run:
      - salt-call --local mine.update
      - salt-call --local mine.valid
  - name: nobody to publish to
    run:
      - salt-call --local publish.publish '*' test.ping
      - salt-call --local publish.runner manage.up
