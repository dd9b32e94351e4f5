# The hashutil and random functions.
cases:
  - name: digests and base64
    before: printf 'a\377\000b' > binary
    template: |
      {% for name in 'digest', 'md5_digest', 'sha256_digest', 'sha512_digest', 'base64_b64encode', 'base64_encodestring' %}
      {{ salt['hashutil.' ~ name]('é') | json }} {{ salt['hashutil.' ~ name]('') | json }}
      {%- endfor %}
      {{ salt['hashutil.digest']('a', 'sha256') }} {{ salt['hashutil.digest_file']('@ROOT@/binary', 'sha512') }}
      {{ salt['hashutil.base64_encodestring']('long ' * 30) | json }} {{ salt['hashutil.base64_encodefile']('@ROOT@/binary') | json }}
      {{ [salt['hashutil.base64_b64decode']('w6k='), salt['hashutil.base64_b64decode']('/w=='), salt['hashutil.base64_decodestring']('YW\nJj\n')] }}
      {{ salt['hashutil.base64_decodefile']('Yf8A\nYg==\n', '@ROOT@/copy') }}
      {{ salt['hashutil.hmac_compute']('text', 'key') }}
      {% for signature in 'avqQRqlXnK0UOjhMG1ZLmiUNJ9b2pj+fIL86dZTJ4sY=', 'avqQ' %}{{ salt['hashutil.hmac_signature']('text', 'key', signature) }} {% endfor %}
      {% for signature in 'sha256=' ~ salt['hashutil.hmac_compute']('text', 'key'), 'sha1=369e2959eb49450338b212748f77d8ded74847bb', 'sha1=00' %}
      {{- salt['hashutil.github_signature']('text', 'key', signature) }} {% endfor %}
    run: cmp binary copy
  - name: failures
    stderr: true
    run:
      - salt-call --local -l quiet hashutil.digest a crc32
      - salt-call --local -l quiet hashutil.digest_file /no/such/file
  - name: random
    template: |
      {{ salt['random.hash']('é') }} {{ salt['random.hash']('a', 'md5') }} {{ salt['random.str_encode']('é') }}
      {{ salt['random.shadow_hash']('pepper', 'secret') }} {{ salt['random.shadow_hash']('pepper', 'secret', 'sha256') }}
      {{ salt['random.shadow_hash']() | length }} {{ salt['random.seed']() }} {{ salt['random.seed'](1000000) }}
      {% for seed in 0, 7, -7, 2 ** 70, true, '', 'web1', 'é', 'long' * 1000 %}
      {{ salt['random.seed'](60, seed) }} {{ salt['random.rand_int'](seed=seed) }} {{ salt['random.rand_int'](-5, 2 ** 32, seed) }} {{ salt['random.rand_int'](0, 2 ** 62, seed) }}
      {%- endfor %}
      {{ salt['random.rand_int'](3, 3) }} {{ salt['random.sample'](range(100) | list, 3, 'a') }} {{ salt['random.shuffle']([1, 'b', [3], 4], 'a') }}
      {{ salt['random.shuffle']([3, 1, 2]) | sort }} {{ salt['random.get_str']() | length }} {{ salt['random.get_str'](3, 'x') }}
      {% for kinds in {}, {'punctuation': false, 'uppercase': false}, {'lowercase': false, 'digits': false, 'whitespace': true}, {'printable': true, 'chars': 'a'} %}
      {{ salt['random.get_str'](4000, **kinds) | list | sort(case_sensitive=true) | unique | list | sort(case_sensitive=true) | join | json }}
      {%- endfor %}
