//! Runs the example and the near miss of every rule, and the ways in which logs print a secret.

use fastrand::Rng;

use super::rule::Matcher;
use super::shape::Alphabet;
use super::*;

/// `@N` stands for N random characters, and `@N^` for capitals.
fn expand(sample: &str, alphabet: Alphabet, random: &mut Rng) -> String {
    let pattern = regex::Regex::new(r"@([0-9]+)(\^?)").unwrap();
    let filled = pattern.replace_all(sample, |found: &regex::Captures<'_>| {
        let letters =
            std::iter::repeat_with(|| random.alphanumeric()).filter(|letter| alphabet.bytes().has(*letter as u8));
        let body: String = letters.take(found[1].parse().unwrap()).collect();
        if found[2].is_empty() { body } else { body.to_uppercase() }
    });
    filled.into_owned()
}

fn reported(text: &str) -> Vec<&'static str> {
    hits_in(text).iter().filter(|hit| hit.confidence != Confidence::Harmless).map(|hit| hit.rule.name).collect()
}

#[test]
fn every_rule_finds_its_example_and_not_its_near_miss() {
    let (mut random, mut wrong) = (Rng::with_seed(15), Vec::new());
    // Binary keys cannot be written as examples, and are tested through the commands.
    for rule in all_rules().filter(|rule| rule.name != UNSCANNED.name && rule.in_binary != binary::InBinary::Always) {
        let alphabet = if let Matcher::Shape(shape) = rule.matcher { shape.alphabet } else { Alphabet::Alphanumeric };
        let [example, near_miss] =
            rule.examples.map(|sample| format!("using {} now", expand(sample, alphabet, &mut random)));
        assert!(rule.anchors.iter().all(|anchor| anchor.len() >= 3) && !rule.examples.contains(&""), "{}", rule.name);
        if reported(&example) != [rule.name] || !reported(&near_miss).is_empty() {
            wrong.push(format!("{example}: {:?}, {near_miss}: {:?}", reported(&example), reported(&near_miss)));
        }
        let mut in_binary = Scanner::for_binary();
        in_binary.feed(example.replace("using ", "\0").as_bytes());
        if rule.class == Class::Token && !in_binary.finish().iter().any(|hit| hit.confidence == Confidence::Certain) {
            wrong.push(format!("{example} in a binary"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn few_random_tokens_are_missed_under_any_prefix() {
    let mut random = Rng::with_seed(16);
    for rule in providers::RULES {
        let Matcher::Shape(shape) = rule.matcher else { panic!("{} has no shape", rule.name) };
        for anchor in rule.anchors {
            let missed = (0..300).filter(|_| {
                let letters =
                    std::iter::repeat_with(|| random.alphanumeric()).filter(|c| shape.alphabet.bytes().has(*c as u8));
                !holds_secret(&format!(" {anchor}{}", letters.take(shape.length).collect::<String>()))
            });
            assert!(missed.count() <= 3, "{anchor}");
        }
    }
}

#[test]
fn a_token_in_base32_is_found() {
    let mut random = Rng::with_seed(20);
    for _ in 0..300 {
        let body: String =
            (0..43).map(|_| char::from(*random.choice(b"abcdefghijklmnopqrstuvwxyz234567").unwrap())).collect();
        assert_eq!(reported(&format!("push -k oy2{body}")), ["nuget-key"]);
    }
}

#[test]
fn a_name_is_found_with_its_value_in_any_syntax() {
    let hex = ["9f86d081884c7d65", "9a2feaa0c55ad015"].concat();
    let basic = ["ZGVwbG95OlpxN0t4", "OVdtMlJ2OFRu"].concat();
    let forms = r#"  DEPLOY_TOKEN: V
        api_key: "V"
        "client_secret": "V",
        {\"accessToken\":\"V\"}
        environ({'DB_PASSWORD': 'V'})
        os.environ["SECRET_KEY"] = "V"
        password = b'V'
        ('NPM_TOKEN', 'V')
        {"name": "API_TOKEN", "value": "V"}
        - name: API_TOKEN|  value: V
        <property name="env.DEPLOY_TOKEN" value="V"/>
        <server password="V"/>
        <password>V</password>
        &quot;token&quot;: &quot;V&quot;
        X-Api-Key: V
        PRIVATE-TOKEN: V
        Authorization: token V
        'Authorization': 'ApiKey V'
        //packages.example.com/:_authToken=V
        _auth=V
        "auth": "V"
        GET /v1/items?access_token=V&page=2
        Server=db;User Id=sa;Pwd=V;
        deploy --api-key V --verbose
        deploy --token=V
        machine example.org login ci password V
        curl -u ci:V https://example.org
        docker login -u ci -p V
        :secret_key_base => "V"
        DB_PASS=V
        TestLogin/api_key=V
        API_KEY: str = "V"
        const apiKey: string = "V"
        secret = """V"""
        "password":|  "V"
        <password><![CDATA[V]]></password>
        password: >-|  V
        rsync_password: V
        redis_cache_password: V
        EXCHANGE_TOKEN: V
        ENV DEPLOY_API_KEY V
        sshpass -p V ssh host
        twine upload -u ci -p V
        -Dsonar.token=V"#;
    let mut random = Rng::with_seed(17);
    for form in forms.lines().map(|form| form.trim().replace('|', "\n")) {
        for value in [expand("@32", Alphabet::Alphanumeric, &mut random), hex.clone()] {
            let (before, after) = form.rsplit_once('V').unwrap();
            let text = format!("{before}{value}{after}");
            let covers_value =
                |hit: Hit| hit.range.start <= before.len() && hit.range.end >= before.len() + value.len();
            assert!(find(text.as_bytes()).any(covers_value) && !reported(&text).is_empty(), "{text}");
        }
    }
    for text in [&format!("Authorization: Basic {basic}"), "password: Tr0ub4dor&3", "db_password=\"w1nter!2026\""] {
        assert_eq!(reported(text).len(), 1, "{text}");
    }
}

#[test]
fn most_generated_passwords_with_signs_are_found() {
    let mut random = Rng::with_seed(21);
    let lower = "abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*()";
    for (name, alphabet, length) in
        [("secret_key", format!("{lower}-_=+"), 50), ("password", format!("{lower}ABCDEFGHIJKLMNOPQRSTUVWXYZ"), 20)]
    {
        let mut value =
            || String::from_iter((0..length).map(|_| random.choice(alphabet.chars().collect::<Vec<_>>()).unwrap()));
        let missed = (0..300).filter(|_| reported(&format!("{name} = '{}'", value())).is_empty()).count();
        assert!(missed < 15, "{name}: {missed}");
    }
}

#[test]
fn settings_and_examples_are_no_secrets() {
    let lines = r#"HF_HUB_DISABLE_IMPLICIT_TOKEN=1
        USE_TOKEN=yes
        test_secret_IsNotLoggedWhenTheAPIKeyIsSetInTheHTTPHeaderV2
        API_KEY=os.environ["API_KEY"]
        Client(API_KEY=os.getenv('API_KEY'), timeout=3)
        GITHUB_TOKEN=process.env.S3_TOKEN
        Client(API_KEY=api_key)
        POSTGRES_PASSWORD=postgres
        DATABASE_URL=sqlite:///test.db
        DATABASE_URL=postgres://postgres:postgres@db:5432/app
        PRIVATE_KEY=/run/secrets/deploy.pem
        ["MAX_TOKEN=4096","next"]
        test_rejects[-----BEGIN RSA PRIVATE KEY-----] PASSED|tests/test_keys.py::TestLoadingOfPrivateKeys
        aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY
        password: ${{ secrets.DB_PASSWORD }}
        password: Option<Base64String>
        token = self.next_token_of_kind(TokenKind::OpenParen)
        secret: projects/p1/secrets/db-password/versions/12
        --- PASS: TestHTTP2Server1
        PublicKeyToken=@32
        token_id: @32
        const ENCRYPTION_KEY: X509HardwareKeyUsageFlags = 2;
        cache-key: @32
        "bin/token": "@32"
        author: @32
        key: 000102030405060708090a0b0c0d0e0f secret: 000102030405060708090a0b0c0d0e0f
        ok 1 - invalid password Returns401
        password: Uint8Array
        Successfully tagged auth:4be1d07a93c25f6e8b0d41c7a2f9e3b5d6c81a20
        DATABASE_URL=postgres://postgres:postgres@localhost:5432/test?sslmode=disable
        DATABASE_URL=file:./dev.db
        SSH_PRIVATE_KEY=$HOME/.ssh/id_rsa
        SSH_PRIVATE_KEY=keys/dev.pem
        password = "^(?=.*[A-Z])(?=.*[0-9]).{8,}$"
        token = "$(get_token_for_the_user)"
        nextPageToken: @32
        ["ParsePKCS1PrivateKey",|  "ParsePKCS1PublicKey"]
        ['Client.SetPassword', 'Int32Value']
        ["Password", "Sha3Sum256", "Verify"]
        api_key = MarshalPKCS8PrivateKey
        "id": "passwd:BSD-3-Clause"
        base-passwd:BSD-4-clause-UC passwd:Zlib passwd:GHSA-7r4q-x2m9-w8vc
        api_token: mysupersecrettoken2024
        secret: registry-credentials-7d9f8c6b5x
        mkdir -p @20"#;
    let mut random = Rng::with_seed(18);
    for line in lines.lines().map(|line| expand(&line.trim().replace('|', "\n"), Alphabet::Alphanumeric, &mut random)) {
        assert_eq!(reported(&line), [""; 0], "{line}");
    }
}

#[test]
fn nothing_harmless_or_loose_hides_a_secret() {
    let mut random = Rng::with_seed(19);
    for (text, rules) in [
        ("[-----BEGIN PRIVATE KEY-----] and npm_@30", &["private-key", "npm-token"][..]),
        ("-----BEGIN PRIVATE KEY-----\n2026-10-05T14:00:00Z @64", &["private-key"]),
        ("TOKEN=ghp_@36,npm_@36", &["github-token", "npm-token"]),
        ("token: hf_@34", &["hugging-face-token"]),
        ("PRIVATE_KEY=\"-----BEGIN PRIVATE KEY-----\\n@64\"", &["private-key"]),
        ("TOKEN=ghp_@36;PASSWORD=@20", &["github-token", "secret-assignment"]),
        ("TOKEN=1,@20", &["secret-assignment"]),
        ("TOKEN=os.getenv('TOKEN','@20')", &["secret-assignment"]),
        ("TOKEN=process.env.TOKEN || '@20'", &["secret-assignment"]),
        ("TOKEN=os.environ.get('TOKEN') or '@20'", &["secret-assignment"]),
        ("PASSWORD=\"Password<@32\"", &["secret-assignment"]),
        ("('db_password', 'Winter2026')", &["named-secret"]),
        ("['--password', 'Winter2026', '--verbose']", &["named-secret"]),
        ("['db_password', '@32', 'next']", &["named-secret"]),
        ("password:Correct-Horse-7", &["named-secret"]),
        ("PASSWORD=123456", &["secret-assignment"]),
        ("DATABASE_URL=postgres://db/app?password=@12", &["secret-assignment"]),
        ("https://@40:x-oauth-basic@example.org", &["url-password"]),
    ] {
        let found = reported(&expand(text, Alphabet::Alphanumeric, &mut random));
        assert!(found.last() == rules.last() && found.iter().all(|rule| rules.contains(rule)), "{text}: {found:?}");
    }
}

#[test]
fn the_filter_passes_over_no_anchor() {
    let mut random = Rng::with_seed(21);
    for (rule, anchor) in all_rules().flat_map(|rule| rule.anchors.iter().map(move |anchor| (rule, anchor))) {
        for before in 0..20 {
            let spell = |byte: u8| if rule.ignores_case && random.bool() { byte.to_ascii_uppercase() } else { byte };
            let spelled: Vec<_> = anchor.bytes().map(spell).collect();
            let mut noise = |length| Vec::from_iter((0..length).map(|_| random.u8(..)));
            let text = [noise(before), spelled, noise(2 + before * 7 % 13)].concat();
            let found = |start, end| filter::find_map(&text, start, end, |at| (at == before).then_some(())).is_some();
            assert!(found(0, text.len()) && found(before, before + 1), "{anchor} at {before}");
            assert!(!found(0, before) && !found(before + 1, text.len()), "{anchor} at {before}");
            assert!(ANCHORS.at_start_of(&text[before..]).any(|known| known.text == anchor.as_bytes()), "{anchor}");
        }
    }
}

#[test]
fn a_token_is_found_after_a_crowd_of_near_misses() {
    let mut random = Rng::with_seed(22);
    for (token, rule) in
        [("hf_@34", "hugging-face-token"), ("hf_Zq7SK0r8x@34", "hugging-face-token"), ("sntrys_eyJ@64", "sentry-token")]
    {
        let text = format!("{} {}", "sntryu_".repeat(1000), expand(token, Alphabet::Alphanumeric, &mut random));
        assert_eq!(reported(&text), [rule]);
    }
}

#[test]
fn few_named_values_are_missed_in_any_alphabet() {
    let (lower, upper, digits) = ("abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789");
    let mut random = Rng::with_seed(23);
    for alphabet in [
        [lower, digits, ""],
        [lower, "234567", ""],
        [upper, "234567", ""],
        ["abcdef", digits, ""],
        [lower, upper, digits],
    ] {
        let alphabet: Vec<_> = alphabet.concat().chars().collect();
        for (length, most) in [(20, 40), (32, 6)] {
            let mut value = || String::from_iter((0..length).map(|_| random.choice(&alphabet).unwrap()));
            let missed = (0..1000).filter(|_| reported(&format!("api_token: {}", value())).is_empty()).count();
            assert!(missed <= most, "{missed} of {length} from {}", String::from_iter(&alphabet));
        }
    }
}

#[test]
fn an_encoded_token_is_found_once_at_any_offset_and_across_any_line_end() {
    let mut random = Rng::with_seed(24);
    let offsets = (0..120).chain(5600..5750).chain(6100..6200).chain((24_000..26_000).step_by(37));
    for (before, token) in offsets.zip(["AKIAQ7RT2PSD4GHK6EI3", "hf_@34", "ghp_@36"].iter().cycle()) {
        let token = expand(token, Alphabet::Alphanumeric, &mut random);
        let filler = *random.choice(&["word\n", "words and ", "é"]).unwrap();
        let text = format!("{} {token} {}", filler.repeat(before / filler.len()), filler.repeat(random.usize(..9000)));
        let encoded = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, text);
        // The shortest token needs text around it, or both of its lines may be too short for a probe.
        let ends: &[&str] = if token.len() < 37 && filler == "é" { &[""] } else { &["", "\n", "\r\n    ", "\\n"] };
        for end in ends {
            let lines: Vec<_> = encoded.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()).collect();
            let wrapped = format!("data: {}", lines.join(end));
            let mut scanner = Scanner::default();
            wrapped.as_bytes().chunks(1000).for_each(|chunk| scanner.feed(chunk));
            let hits = scanner.finish();
            assert_eq!(hits.iter().map(|hit| 1 + hit.more).sum::<usize>(), 1, "{before} {filler:?} {end:?} {token}");
            assert!(may_hold_secret(&wrapped) && holds_secret(&wrapped));
        }
    }
}
