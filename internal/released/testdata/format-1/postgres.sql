SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA _millrace;
CREATE SCHEMA _millrace_state;
CREATE SCHEMA entities;
CREATE SCHEMA market;
CREATE SCHEMA models;
CREATE SCHEMA permits;
CREATE SCHEMA registry;
CREATE SCHEMA site;
CREATE TYPE _millrace_state.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION _millrace_state.river_job_state_in_bitmask(bitmask bit, state _millrace_state.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE _millrace.datasets (
    dataset text NOT NULL,
    run bigint,
    run_id text,
    tables text
);
CREATE TABLE _millrace.failures (
    dataset text,
    source text,
    id text,
    kind text,
    location text,
    document text,
    member text,
    unit text,
    rid text,
    field text,
    value text,
    cause text,
    error text,
    raw text,
    doc bigint,
    "position" bigint,
    accepted boolean,
    run bigint,
    held boolean
);
CREATE TABLE _millrace.format (
    version bigint
);
CREATE TABLE _millrace.results (
    id text NOT NULL,
    basis text,
    result json
);
CREATE TABLE _millrace.runs (
    dataset text NOT NULL,
    run bigint NOT NULL,
    ran_at timestamp with time zone
);
CREATE TABLE _millrace.stamps (
    relation text NOT NULL,
    change text,
    epoch text,
    basis text
);
CREATE TABLE _millrace_state.accepted_rejections (
    index_name text NOT NULL,
    ids text NOT NULL
);
CREATE TABLE _millrace_state.alert_channels (
    channel text NOT NULL,
    due bigint NOT NULL,
    leased bigint NOT NULL,
    attempts bigint NOT NULL,
    error text NOT NULL
);
CREATE TABLE _millrace_state.alert_notices (
    key text NOT NULL
);
CREATE TABLE _millrace_state.alert_outbox (
    channel text NOT NULL,
    place bigint NOT NULL,
    queued bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE _millrace_state.alert_problems (
    key text NOT NULL,
    body text NOT NULL
);
CREATE TABLE _millrace_state.checked (
    source text NOT NULL,
    micros bigint NOT NULL
);
CREATE TABLE _millrace_state.hold_samples (
    source text NOT NULL,
    hold text NOT NULL,
    sample text NOT NULL
);
CREATE TABLE _millrace_state.job_totals (
    kind text NOT NULL,
    state text NOT NULL,
    attempts bigint NOT NULL,
    seconds double precision NOT NULL
);
CREATE TABLE _millrace_state.jobs (
    id bigint NOT NULL,
    state text NOT NULL,
    work text NOT NULL,
    sources text NOT NULL,
    due bigint NOT NULL,
    claims bigint DEFAULT 0 NOT NULL,
    ticket bigint DEFAULT 0 NOT NULL,
    job text NOT NULL
);
CREATE TABLE _millrace_state.migrations (
    component text NOT NULL,
    version bigint NOT NULL
);
CREATE TABLE _millrace_state.pauses (
    source text NOT NULL
);
CREATE TABLE _millrace_state.profiles (
    source text NOT NULL,
    relation text NOT NULL,
    taken bigint NOT NULL,
    run bigint NOT NULL,
    measurements text NOT NULL
);
CREATE TABLE _millrace_state.river_job (
    id bigint NOT NULL,
    state _millrace_state.river_job_state DEFAULT 'available'::_millrace_state.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::_millrace_state.river_job_state, 'completed'::_millrace_state.river_job_state, 'discarded'::_millrace_state.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::_millrace_state.river_job_state, 'completed'::_millrace_state.river_job_state, 'discarded'::_millrace_state.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE _millrace_state.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _millrace_state.river_job_id_seq OWNED BY _millrace_state.river_job.id;
CREATE UNLOGGED TABLE _millrace_state.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE _millrace_state.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE _millrace_state.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE _millrace_state.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _millrace_state.river_notification_id_seq OWNED BY _millrace_state.river_notification.id;
CREATE TABLE _millrace_state.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE _millrace_state.schedules (
    source text NOT NULL,
    since bigint NOT NULL
);
CREATE UNLOGGED TABLE _millrace_state.tasks (
    id text NOT NULL,
    owner text NOT NULL,
    worker text NOT NULL,
    version text NOT NULL,
    ticket bigint NOT NULL,
    kind text NOT NULL,
    input bytea,
    state text DEFAULT 'waiting'::text NOT NULL,
    seen timestamp with time zone,
    result bytea
);
CREATE TABLE _millrace_state.traffic (
    source text NOT NULL,
    summary text NOT NULL
);
CREATE TABLE _millrace_state.traffic_commits (
    source text NOT NULL,
    committed bigint NOT NULL
);
CREATE TABLE _millrace_state.watch_edits (
    number bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE _millrace_state.watch_entries (
    watch text NOT NULL,
    number bigint NOT NULL,
    body text NOT NULL,
    notice text
);
CREATE TABLE _millrace_state.watch_indexes (
    name text NOT NULL,
    place text NOT NULL,
    prints bytea
);
CREATE TABLE _millrace_state.watch_matches (
    index_name text NOT NULL,
    watch text NOT NULL,
    digest text NOT NULL,
    problem text NOT NULL,
    members bytea
);
CREATE TABLE _millrace_state.watch_secrets (
    watch text NOT NULL,
    secret text NOT NULL
);
CREATE TABLE _millrace_state.workers (
    id text NOT NULL,
    process text NOT NULL,
    name text NOT NULL,
    serves boolean NOT NULL,
    millrace text NOT NULL,
    version text NOT NULL,
    job_slots bigint NOT NULL,
    task_slots bigint NOT NULL,
    started timestamp with time zone DEFAULT now() NOT NULL,
    seen timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE entities.organizations (
    id bigint NOT NULL,
    name text
);
CREATE TABLE entities.organizations_doubts (
    name text,
    entity_id bigint,
    other_name text,
    other_entity_id bigint,
    joined boolean,
    score double precision,
    reason text
);
CREATE TABLE entities.organizations_merged (
    id bigint NOT NULL,
    successor_id bigint
);
CREATE TABLE entities.organizations_names (
    name text,
    entity_id bigint,
    reason text,
    mentions bigint,
    _number bigint NOT NULL
);
CREATE TABLE market.prices (
    good text,
    price bigint,
    _rid uuid NOT NULL,
    _source text,
    _document text,
    _position bigint,
    _run bigint
);
CREATE TABLE market.prices_history (
    good text,
    price bigint,
    _rid uuid,
    _source text,
    _document text,
    _position bigint,
    _run bigint,
    _ended text,
    _ended_run bigint,
    _valid_from timestamp with time zone,
    _valid_to timestamp with time zone
);
CREATE TABLE models.capital (
    total numeric
);
CREATE TABLE permits.permits (
    id text,
    _rid uuid NOT NULL,
    _source text,
    _document text,
    _position bigint,
    _run bigint
);
CREATE TABLE permits.permits_history (
    id text,
    _rid uuid,
    _source text,
    _document text,
    _position bigint,
    _run bigint,
    _ended text,
    _ended_run bigint,
    _valid_from timestamp with time zone,
    _valid_to timestamp with time zone
);
CREATE TABLE registry.firms (
    id text,
    name text,
    capital numeric(12,2),
    founded date,
    staff bigint,
    share double precision,
    listed boolean,
    filed timestamp without time zone,
    _rid uuid NOT NULL,
    _source text,
    _document text,
    _position bigint,
    _run bigint
);
CREATE TABLE registry.firms_history (
    id text,
    name text,
    capital numeric(12,2),
    founded date,
    staff bigint,
    share double precision,
    listed boolean,
    filed timestamp without time zone,
    _rid uuid,
    _source text,
    _document text,
    _position bigint,
    _run bigint,
    _ended text,
    _ended_run bigint,
    _valid_from timestamp with time zone,
    _valid_to timestamp with time zone
);
CREATE TABLE registry.notices (
    title text,
    _rid uuid NOT NULL,
    _source text,
    _document text,
    _position bigint,
    _run bigint
);
CREATE TABLE registry.notices_history (
    title text,
    _rid uuid,
    _source text,
    _document text,
    _position bigint,
    _run bigint,
    _ended text,
    _ended_run bigint,
    _valid_from timestamp with time zone,
    _valid_to timestamp with time zone
);
CREATE TABLE registry.officers (
    name text,
    _rid uuid,
    _index bigint
);
CREATE TABLE registry.officers_history (
    name text,
    _rid uuid,
    _index bigint,
    _source text,
    _ended_run bigint
);
CREATE TABLE site.events (
    id text,
    verb text,
    emitted_at timestamp with time zone,
    data json,
    _rid uuid NOT NULL,
    _source text,
    _document text,
    _position bigint,
    _run bigint
);
CREATE TABLE site.events_history (
    id text,
    verb text,
    emitted_at timestamp with time zone,
    data json,
    _rid uuid,
    _source text,
    _document text,
    _position bigint,
    _run bigint,
    _ended text,
    _ended_run bigint,
    _valid_from timestamp with time zone,
    _valid_to timestamp with time zone
);
ALTER TABLE ONLY _millrace_state.river_job ALTER COLUMN id SET DEFAULT nextval('_millrace_state.river_job_id_seq'::regclass);
ALTER TABLE ONLY _millrace_state.river_notification ALTER COLUMN id SET DEFAULT nextval('_millrace_state.river_notification_id_seq'::regclass);
COPY _millrace.datasets (dataset, run, run_id, tables) FROM stdin;
site	2	6n6t6xrdgqae4qxvhuldsr23gd	{"name":"site","tables":[{"name":"events","columns":[{"name":"id","type":"text"},{"name":"verb","type":"text"},{"name":"emitted_at","type":"timestamptz"},{"name":"data","type":"json"}],"key":["id"]}]}
market	3	ftuyx6n2srrsfwwjpaf7gjer5m	{"name":"market","tables":[{"name":"prices","columns":[{"name":"good","type":"text"},{"name":"price","type":"integer"}],"key":["good"]}]}
permits	2	52hxmdpazr67apnxcqhcbdan5p	{"name":"permits","tables":[{"name":"permits","columns":[{"name":"id","type":"text"}],"key":["id"]}]}
registry	3	soyh37r4ja752xfowushf2bqin	{"name":"registry","tables":[{"name":"firms","columns":[{"name":"id","type":"text"},{"name":"name","type":"text"},{"name":"capital","type":"decimal(12,2)"},{"name":"founded","type":"date"},{"name":"staff","type":"integer"},{"name":"share","type":"float"},{"name":"listed","type":"boolean"},{"name":"filed","type":"timestamp"}],"key":["id"]},{"name":"officers","parent":"firms","columns":[{"name":"name","type":"text"}]},{"name":"notices","columns":[{"name":"title","type":"text"}]}]}
\.
COPY _millrace.failures (dataset, source, id, kind, location, document, member, unit, rid, field, value, cause, error, raw, doc, "position", accepted, run, held) FROM stdin;
registry	firms	4b7335eb68b522e9	record	in/firms.csv	8a07ce5570dadc65033d78754fe753f42a12aa71ab410c15331538fb8382a2a3	\N	line	70dcfe4a-5ef0-a039-9086-d7e438ddde4a	firms.capital	plenty	is not a number: if it means empty, list it in `nulls`	firms.capital: "plenty" is not a number: if it means empty, list it in `nulls`	f,Ostrevane Glass,plenty,,,,,,	1	6	f	3	f
\.
COPY _millrace.format (version) FROM stdin;
1
\.
COPY _millrace.results (id, basis, result) FROM stdin;
model.released.capital	{"digest":"73459b09fb33d64f384d2b3f809bae3d","epochs":{"registry.firms":"JPP4FGIE5EMNBELIFCOBVDRB6U"}}	{"id":"model.released.capital","kind":"model","name":"capital","status":"success","started":"2027-01-04T16:08:50.828490116Z","elapsed":5461988}
\.
COPY _millrace.runs (dataset, run, ran_at) FROM stdin;
permits	1	2027-01-04 16:08:49.552362+00
market	1	2027-01-04 16:08:49.594618+00
site	1	2027-01-04 16:08:49.652634+00
market	2	2027-01-04 16:08:49.998302+00
site	2	2027-01-04 16:08:50.025763+00
market	3	2027-01-04 16:08:50.279719+00
permits	2	2027-01-04 16:08:50.278547+00
registry	1	2027-01-04 16:08:49.573921+00
registry	2	2027-01-04 16:08:49.664907+00
registry	3	2027-01-04 16:08:50.012061+00
\.
COPY _millrace.stamps (relation, change, epoch, basis) FROM stdin;
permits.permits_history	SCVXHANLLVEODYU63RWLXHILOX	Z2JMJRTCBH3AOESKZN2QWZR6LD	
permits.permits	ZH6346HXZBA2LAVWYR3GQKXEUL	Z2JMJRTCBH3AOESKZN2QWZR6LD	
site.events_history	653TVURDIPFRYGK5JIUTLL4RKV	SW6YXOAV6XHMV4RI7BYHD7VE6U	
site.events	6WPHVIYVDLRDXTGFVNC3DXUCB6	SW6YXOAV6XHMV4RI7BYHD7VE6U	
entities.organizations	OLUBMG3SZ4CUCKNEGGFTDZCGBJ	UHY3YVUOKYU2VIRBFPTEWNUTKB	{"inputs":"19497dc21e0ed8fa512c0f891f820226","decision":"C6T2R5DMBLQOZOISA3LCKLLUA6","places":[{"reads":"\\"registry.firms.name\\"[]","change":"KXN2KLOKSGKUBTJANVGVUBZTH2","epoch":"JPP4FGIE5EMNBELIFCOBVDRB6U","run":3}]}
entities.organizations_names	MHBKFSHZZMCVLXL3FLLTBHBUP4	ZMY4EI74ANUMM75IZRDTJI27GN	{"inputs":"19497dc21e0ed8fa512c0f891f820226","decision":"C6T2R5DMBLQOZOISA3LCKLLUA6","places":[{"reads":"\\"registry.firms.name\\"[]","change":"KXN2KLOKSGKUBTJANVGVUBZTH2","epoch":"JPP4FGIE5EMNBELIFCOBVDRB6U","run":3}]}
entities.organizations_merged	JVK25Y3736SE72RW5TXQKTVPNG	ODKO5IJ5EXGJQRQHFDI7HSMFAO	{"inputs":"19497dc21e0ed8fa512c0f891f820226","decision":"C6T2R5DMBLQOZOISA3LCKLLUA6","places":[{"reads":"\\"registry.firms.name\\"[]","change":"KXN2KLOKSGKUBTJANVGVUBZTH2","epoch":"JPP4FGIE5EMNBELIFCOBVDRB6U","run":3}]}
market.prices_history	J33QUJNPIARMV4UBWGVDOZ6JNP	NYL2PWKMKGGATZO33ZENUYMJYO	
market.prices	QVDHARNCNO4I55WRUOSSRJIXHC	NYL2PWKMKGGATZO33ZENUYMJYO	
entities.organizations_doubts	ZU4DLTVFGSMHD3ZXIPWJONLGCJ	34EPI7YVBPI3CWCT2H6F6DE7LV	{"inputs":"19497dc21e0ed8fa512c0f891f820226","decision":"C6T2R5DMBLQOZOISA3LCKLLUA6","places":[{"reads":"\\"registry.firms.name\\"[]","change":"KXN2KLOKSGKUBTJANVGVUBZTH2","epoch":"JPP4FGIE5EMNBELIFCOBVDRB6U","run":3}]}
models.capital	SWZ5QXYITQMM5WGXIJKYUR2OV5	NKHK2ZGADU3TKVKOPINEUK2TVK	{"digest":"73459b09fb33d64f384d2b3f809bae3d","epochs":{"registry.firms":"JPP4FGIE5EMNBELIFCOBVDRB6U"}}
registry.notices_history	WW6LTXJIFCM6SVFMFZGFBMYUPK	JPP4FGIE5EMNBELIFCOBVDRB6U	
_millrace.forgotten registry	vceporfzm6xsn2gfqzsa73nwic	VQKOUP6DDCJVSPROHWFJ6ERGHE	
registry.firms_history	LEERZ7AWRNBIRKJTYMGDAFYY2Z	JPP4FGIE5EMNBELIFCOBVDRB6U	
registry.firms	KXN2KLOKSGKUBTJANVGVUBZTH2	JPP4FGIE5EMNBELIFCOBVDRB6U	
registry.officers_history	LNXOBK2EPXZCAE2TSCZRGEAQKR	JPP4FGIE5EMNBELIFCOBVDRB6U	
registry.officers	BOONWT43RB4G6M56YDV3VTGSEC	JPP4FGIE5EMNBELIFCOBVDRB6U	
registry.notices	OYQLD7N4YO3EKI5FZWGJS5LCPB	JPP4FGIE5EMNBELIFCOBVDRB6U	
\.
COPY _millrace_state.accepted_rejections (index_name, ids) FROM stdin;
\.
COPY _millrace_state.alert_channels (channel, due, leased, attempts, error) FROM stdin;
\.
COPY _millrace_state.alert_notices (key) FROM stdin;
16b9ed27374a96f6ce04859605a6ecfd
\.
COPY _millrace_state.alert_outbox (channel, place, queued, body) FROM stdin;
\.
COPY _millrace_state.alert_problems (key, body) FROM stdin;
\.
COPY _millrace_state.checked (source, micros) FROM stdin;
permits.town	1799078930961610
market.board	1799078930968006
registry.firms	1799078930972094
registry.gazette	1799078930973675
site.collector	1799078931002687
\.
COPY _millrace_state.hold_samples (source, hold, sample) FROM stdin;
permits.town	52hxmdpazr67apnxcqhcbdan5p	[{"kind":"added","rid":"8e2414f2-fd36-182f-fca3-0b97bb3ad992","table":"permits","fields":[{"name":"id","value":"p3"}]},{"kind":"removed","rid":"086fc6de-0867-3b67-469a-28743a91b086","table":"permits","fields":[{"name":"id","value":"p1"}]},{"kind":"removed","rid":"574b47e2-dba5-67f4-ce3e-73de8213c20f","table":"permits","fields":[{"name":"id","value":"p2"}]}]
\.
COPY _millrace_state.job_totals (kind, state, attempts, seconds) FROM stdin;
\.
COPY _millrace_state.jobs (id, state, work, sources, due, claims, ticket, job) FROM stdin;
\.
COPY _millrace_state.migrations (component, version) FROM stdin;
shared	1
traffic	1
quality	1
watch	1
alerts	1
holds	1
jobs	1
cluster	1
\.
COPY _millrace_state.pauses (source) FROM stdin;
site.collector
\.
COPY _millrace_state.profiles (source, relation, taken, run, measurements) FROM stdin;
market.board	market.prices	1799078929863080	1	[{"metric":"rows","value":2},{"metric":"nulls","column":"good","value":0,"of":2},{"metric":"distinct","column":"good","value":2},{"metric":"nulls","column":"price","value":0,"of":2},{"metric":"distinct","column":"price","value":2}]
permits.town	permits.permits	1799078929867287	1	[{"metric":"rows","value":2},{"metric":"nulls","column":"id","value":0,"of":2},{"metric":"distinct","column":"id","value":2}]
registry.firms	registry.firms	1799078929868913	2	[{"metric":"rows","value":4},{"metric":"nulls","column":"id","value":0,"of":4},{"metric":"distinct","column":"id","value":4},{"metric":"nulls","column":"name","value":0,"of":4},{"metric":"distinct","column":"name","value":4},{"metric":"nulls","column":"capital","value":0,"of":4},{"metric":"distinct","column":"capital","value":4},{"metric":"nulls","column":"founded","value":0.5,"of":4},{"metric":"distinct","column":"founded","value":2},{"metric":"nulls","column":"staff","value":0.5,"of":4},{"metric":"distinct","column":"staff","value":2},{"metric":"nulls","column":"share","value":0.5,"of":4},{"metric":"distinct","column":"share","value":2},{"metric":"nulls","column":"listed","value":0.5,"of":4},{"metric":"distinct","column":"listed","value":2},{"metric":"nulls","column":"filed","value":0.5,"of":4},{"metric":"distinct","column":"filed","value":2}]
registry.firms	registry.officers	1799078929868913	2	[{"metric":"rows","value":4},{"metric":"nulls","column":"name","value":0,"of":4},{"metric":"distinct","column":"name","value":4}]
registry.gazette	registry.notices	1799078929872622	2	[{"metric":"rows","value":3},{"metric":"nulls","column":"title","value":0,"of":3},{"metric":"distinct","column":"title","value":1}]
site.collector	site.events	1799078929874379	1	[{"metric":"rows","value":1},{"metric":"nulls","column":"id","value":0,"of":1},{"metric":"distinct","column":"id","value":1},{"metric":"nulls","column":"verb","value":0,"of":1},{"metric":"distinct","column":"verb","value":1},{"metric":"nulls","column":"emitted_at","value":0,"of":1},{"metric":"distinct","column":"emitted_at","value":1},{"metric":"nulls","column":"data","value":0,"of":1}]
market.board	market.prices	1799078930205818	2	[{"metric":"rows","value":2},{"metric":"nulls","column":"good","value":0,"of":2},{"metric":"distinct","column":"good","value":2},{"metric":"nulls","column":"price","value":0,"of":2},{"metric":"distinct","column":"price","value":2}]
registry.firms	registry.firms	1799078930209676	3	[{"metric":"rows","value":4},{"metric":"nulls","column":"id","value":0,"of":4},{"metric":"distinct","column":"id","value":4},{"metric":"nulls","column":"name","value":0,"of":4},{"metric":"distinct","column":"name","value":4},{"metric":"nulls","column":"capital","value":0,"of":4},{"metric":"distinct","column":"capital","value":4},{"metric":"nulls","column":"founded","value":0.5,"of":4},{"metric":"distinct","column":"founded","value":2},{"metric":"nulls","column":"staff","value":0.5,"of":4},{"metric":"distinct","column":"staff","value":2},{"metric":"nulls","column":"share","value":0.5,"of":4},{"metric":"distinct","column":"share","value":2},{"metric":"nulls","column":"listed","value":0.5,"of":4},{"metric":"distinct","column":"listed","value":2},{"metric":"nulls","column":"filed","value":0.5,"of":4},{"metric":"distinct","column":"filed","value":2}]
registry.firms	registry.officers	1799078930209676	3	[{"metric":"rows","value":4},{"metric":"nulls","column":"name","value":0,"of":4},{"metric":"distinct","column":"name","value":4}]
market.board	market.prices	1799078930407113	3	[{"metric":"rows","value":2},{"metric":"nulls","column":"good","value":0,"of":2},{"metric":"distinct","column":"good","value":2},{"metric":"nulls","column":"price","value":0,"of":2},{"metric":"distinct","column":"price","value":2}]
registry.firms	registry.firms	1799078930735380	3	[{"metric":"rows","value":3},{"metric":"nulls","column":"id","value":0,"of":3},{"metric":"distinct","column":"id","value":3},{"metric":"nulls","column":"name","value":0,"of":3},{"metric":"distinct","column":"name","value":3},{"metric":"nulls","column":"capital","value":0,"of":3},{"metric":"distinct","column":"capital","value":3},{"metric":"nulls","column":"founded","value":0.3333333333333333,"of":3},{"metric":"distinct","column":"founded","value":2},{"metric":"nulls","column":"staff","value":0.3333333333333333,"of":3},{"metric":"distinct","column":"staff","value":2},{"metric":"nulls","column":"share","value":0.3333333333333333,"of":3},{"metric":"distinct","column":"share","value":2},{"metric":"nulls","column":"listed","value":0.3333333333333333,"of":3},{"metric":"distinct","column":"listed","value":2},{"metric":"nulls","column":"filed","value":0.3333333333333333,"of":3},{"metric":"distinct","column":"filed","value":2}]
registry.firms	registry.officers	1799078930735380	3	[{"metric":"rows","value":3},{"metric":"nulls","column":"name","value":0,"of":3},{"metric":"distinct","column":"name","value":3}]
registry.gazette	registry.notices	1799078930742538	3	[{"metric":"rows","value":3},{"metric":"nulls","column":"title","value":0,"of":3},{"metric":"distinct","column":"title","value":1}]
\.
COPY _millrace_state.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) FROM stdin;
\.
COPY _millrace_state.river_leader (elected_at, expires_at, leader_id, name) FROM stdin;
\.
COPY _millrace_state.river_migration (line, version, created_at) FROM stdin;
main	1	2027-01-04 16:08:51.132009+00
main	2	2027-01-04 16:08:51.135229+00
main	3	2027-01-04 16:08:51.152326+00
main	4	2027-01-04 16:08:51.153367+00
main	5	2027-01-04 16:08:51.1573+00
main	6	2027-01-04 16:08:51.169078+00
main	7	2027-01-04 16:08:51.17128+00
main	8	2027-01-04 16:08:51.177812+00
\.
COPY _millrace_state.river_notification (id, created_at, payload, topic) FROM stdin;
\.
COPY _millrace_state.river_queue (name, created_at, metadata, paused_at, updated_at) FROM stdin;
\.
COPY _millrace_state.schedules (source, since) FROM stdin;
\.
COPY _millrace_state.tasks (id, owner, worker, version, ticket, kind, input, state, seen, result) FROM stdin;
\.
COPY _millrace_state.traffic (source, summary) FROM stdin;
\.
COPY _millrace_state.traffic_commits (source, committed) FROM stdin;
site.collector	1799078929693362
site.collector	1799078930042417
site.collector	1799078930312849
site.collector	1799078931013999
\.
COPY _millrace_state.watch_edits (number, body) FROM stdin;
1	{"number":1,"id":"h5lv5aanefcbcnwlzv5iku5x2x","time":"2027-01-04T16:08:49.903485467Z","add":{"title":"“wendle” in firms","index":"firms","text":"wendle"},"feed":"0ac323b5a7594bc9d8b8e8f59159d16d34982d8f92356f2fffd483dcdc8c0ec1"}
\.
COPY _millrace_state.watch_entries (watch, number, body, notice) FROM stdin;
h5lv5aanefcbcnwlzv5iku5x2x	1	{"id":"wmh7gisanc4fkfh75lilt24t3f","time":"2027-01-04T16:08:50.191180412Z","kind":"changed","index":"firms","document":"a","title":"Wendle Tiles Ltd","fields":[{"name":"capital","before":"100.50","after":"150.50"}]}	\N
h5lv5aanefcbcnwlzv5iku5x2x	2	{"id":"zysp3p6cfmkhmefxfxk2ll74jo","time":"2027-01-04T16:08:50.191180412Z","kind":"added","index":"firms","document":"e","title":"WENDLE TILES, LTD."}	\N
\.
COPY _millrace_state.watch_indexes (name, place, prints) FROM stdin;
firms	{"Version":"vorutzd542jzsdo3eus75h43rt JXEW37HJ4ENAZSSDOF7YORFRA5.segment:3","Published":"30dac4485c0e5a97c189d94410243d184fb9ce1d05fb33d07eebc26c82556d26map[entities.organizations_names:{MHBKFSHZZMCVLXL3FLLTBHBUP4 ZMY4EI74ANUMM75IZRDTJI27GN } registry.firms:{KXN2KLOKSGKUBTJANVGVUBZTH2 JPP4FGIE5EMNBELIFCOBVDRB6U }] map[entities.organizations_names:0 registry.firms:3]","Recipe":"[\\"30dac4485c0e5a97c189d94410243d184fb9ce1d05fb33d07eebc26c82556d26\\",\\"JPP4FGIE5EMNBELIFCOBVDRB6U\\"]","Runs":{"market":3,"permits":2,"registry":3,"site":2}}	\N
\.
COPY _millrace_state.watch_matches (index_name, watch, digest, problem, members) FROM stdin;
firms	h5lv5aanefcbcnwlzv5iku5x2x	2 cf246bba9031336d		\\xff06000053327354774f00e401003f410f4d9804f04f0dffd1020102ffd20001ffcc000049ffcb030102ffcc00010601024944010c0001044861736801060001075265636f72647301ff880001055469746c65010c0001054661637473010c0001064669656c012048d000000016ff87020101085b5d737472696e670535580c00001cffcf0201010d5b5d77617463682e6669656c6401312c01ffce00002effcd030101050d1520ce00010301044e616d056710045465787405090d90f05b0000fe015affd2000201016101f83667bbcf67181f6901012430383664313963382d316237382d343064662d303761622d373963316432316565653031011057656e646c652054696c6573204c74640208010269640101610001046e0174422200f0510001076361706974616c01063135302e3530000107666f756e646564010a313939392d30342d303100010573746166660102313200010573686172650104302e32350001066c69737465640104747275650001ebf06a6c65640113323032302d30312d30325430333a30343a3035000001016501f8852610c49efbdf2f01012462316632626232392d303131392d353238372d666164362d383634613437376364666237011257454e444c452054494c45532c204c54442e02030102696401016511da4a24001ddc1804332e30300000
\.
COPY _millrace_state.watch_secrets (watch, secret) FROM stdin;
h5lv5aanefcbcnwlzv5iku5x2x	zecgk6vocs4xsuugiz6jdwafnh
\.
COPY _millrace_state.workers (id, process, name, serves, millrace, version, job_slots, task_slots, started, seen) FROM stdin;
\.
COPY entities.organizations (id, name) FROM stdin;
2	Wendle Tiles Ltd
4	Quillon Bank
\.
COPY entities.organizations_doubts (name, entity_id, other_name, other_entity_id, joined, score, reason) FROM stdin;
\.
COPY entities.organizations_merged (id, successor_id) FROM stdin;
\.
COPY entities.organizations_names (name, entity_id, reason, mentions, _number) FROM stdin;
Wendle Tiles Ltd	2	matches “WENDLE TILES, LTD.”: the same name in standard form	1	2
Quillon Bank	4	the only spelling	1	4
WENDLE TILES, LTD.	2	matches “Wendle Tiles Ltd”: the same name in standard form	1	5
\.
COPY market.prices (good, price, _rid, _source, _document, _position, _run) FROM stdin;
barley	1	5e554fe2-8f48-f21a-77fd-b5353788810e	board	a1a2ed321b76a009796e40296fecde6192fb664da44ec0af42dc850061cea6f7	1	1
oats	4	800a6b0a-00f0-d947-20dd-7643442ed0e2	board	c565d4452389b040bf98c54a4a694edb3cbb3b25fb347ef4c1c704b9e4c306a1	2	3
\.
COPY market.prices_history (good, price, _rid, _source, _document, _position, _run, _ended, _ended_run, _valid_from, _valid_to) FROM stdin;
oats	2	800a6b0a-00f0-d947-20dd-7643442ed0e2	board	a1a2ed321b76a009796e40296fecde6192fb664da44ec0af42dc850061cea6f7	2	1	changed	2	2027-01-04 16:08:49.594618+00	2027-01-04 16:08:49.998302+00
oats	3	800a6b0a-00f0-d947-20dd-7643442ed0e2	board	7aaaa3c16ae388767aec086b159a76ad20354158c76ebe8f008067b5815b17c7	2	2	changed	3	2027-01-04 16:08:49.998302+00	2027-01-04 16:08:50.279719+00
\.
COPY models.capital (total) FROM stdin;
2153.50
\.
COPY permits.permits (id, _rid, _source, _document, _position, _run) FROM stdin;
p1	086fc6de-0867-3b67-469a-28743a91b086	town	3887dc43dfd34ebf673e9ac064f2e68b847e876c39356b9ae7c7c4abbdfac00f	1	1
p2	574b47e2-dba5-67f4-ce3e-73de8213c20f	town	3887dc43dfd34ebf673e9ac064f2e68b847e876c39356b9ae7c7c4abbdfac00f	2	1
\.
COPY permits.permits_history (id, _rid, _source, _document, _position, _run, _ended, _ended_run, _valid_from, _valid_to) FROM stdin;
\.
COPY registry.firms (id, name, capital, founded, staff, share, listed, filed, _rid, _source, _document, _position, _run) FROM stdin;
b	Quillon Bank	2000.00	1970-01-01	300	0.5	f	2020-01-02 03:04:06	2e97231c-02b2-48a7-83bf-42bee5885790	firms	5783333c0632e4f916a689d926e442cac03b7576af124e45bd364a3074726495	3	1
a	Wendle Tiles Ltd	150.50	1999-04-01	12	0.25	t	2020-01-02 03:04:05	086d19c8-1b78-40df-07ab-79c1d21eee01	firms	8a07ce5570dadc65033d78754fe753f42a12aa71ab410c15331538fb8382a2a3	2	3
e	WENDLE TILES, LTD.	3.00	\N	\N	\N	\N	\N	b1f2bb29-0119-5287-fad6-864a477cdfb7	firms	8a07ce5570dadc65033d78754fe753f42a12aa71ab410c15331538fb8382a2a3	5	3
\.
COPY registry.firms_history (id, name, capital, founded, staff, share, listed, filed, _rid, _source, _document, _position, _run, _ended, _ended_run, _valid_from, _valid_to) FROM stdin;
a	Wendle Tiles Ltd	100.50	1999-04-01	12	0.25	t	2020-01-02 03:04:05	086d19c8-1b78-40df-07ab-79c1d21eee01	firms	5783333c0632e4f916a689d926e442cac03b7576af124e45bd364a3074726495	2	1	changed	3	2027-01-04 16:08:49.573921+00	2027-01-04 16:08:50.012061+00
c	Brindlewick Mills	7.00	\N	\N	\N	\N	\N	f9f34160-c86d-e8f7-ed08-14e1964cfbdf	firms	5783333c0632e4f916a689d926e442cac03b7576af124e45bd364a3074726495	4	1	removed	3	2027-01-04 16:08:49.573921+00	2027-01-04 16:08:50.012061+00
\.
COPY registry.notices (title, _rid, _source, _document, _position, _run) FROM stdin;
Notice	8724dd8f-371f-5a62-51da-310073a550b0	gazette	962a1a5cdbf0ffa5da88e2174512ead9fd1c6ac0d170492587b3c7cf30c6b670	2	2
Notice	1b39dd6f-98c1-201b-b904-e53ead1e6ebb	gazette	962a1a5cdbf0ffa5da88e2174512ead9fd1c6ac0d170492587b3c7cf30c6b670	3	2
Notice	ae4330d1-4e44-bbd9-71d9-37d9f0e9e71b	gazette	962a1a5cdbf0ffa5da88e2174512ead9fd1c6ac0d170492587b3c7cf30c6b670	4	2
\.
COPY registry.notices_history (title, _rid, _source, _document, _position, _run, _ended, _ended_run, _valid_from, _valid_to) FROM stdin;
\.
COPY registry.officers (name, _rid, _index) FROM stdin;
Officer C	2e97231c-02b2-48a7-83bf-42bee5885790	0
Officer A	086d19c8-1b78-40df-07ab-79c1d21eee01	0
Officer B	086d19c8-1b78-40df-07ab-79c1d21eee01	1
\.
COPY registry.officers_history (name, _rid, _index, _source, _ended_run) FROM stdin;
Officer A	086d19c8-1b78-40df-07ab-79c1d21eee01	0	firms	3
Officer B	086d19c8-1b78-40df-07ab-79c1d21eee01	1	firms	3
\.
COPY site.events (id, verb, emitted_at, data, _rid, _source, _document, _position, _run) FROM stdin;
loaded	viewed	2020-01-02 03:04:05+00	{"page":1}	5e5cb4d6-5f11-bfe4-614e-d25e4cc34f82	collector	d28333888c86ac8f306aad1934d969a04a4bae61b256c47d191956727a930430	1	1
\.
COPY site.events_history (id, verb, emitted_at, data, _rid, _source, _document, _position, _run, _ended, _ended_run, _valid_from, _valid_to) FROM stdin;
\.
SELECT pg_catalog.setval('_millrace_state.river_job_id_seq', 1, false);
SELECT pg_catalog.setval('_millrace_state.river_notification_id_seq', 1, false);
ALTER TABLE ONLY _millrace.results
    ADD CONSTRAINT _millrace_09ca4fc7_results_id PRIMARY KEY (id);
ALTER TABLE ONLY _millrace.datasets
    ADD CONSTRAINT _millrace_3578c572_datasets_dataset PRIMARY KEY (dataset);
ALTER TABLE ONLY _millrace.runs
    ADD CONSTRAINT _millrace_450c2634_runs_dataset_run PRIMARY KEY (dataset, run);
ALTER TABLE ONLY _millrace.stamps
    ADD CONSTRAINT _millrace_6a713a8b_stamps_relation PRIMARY KEY (relation);
ALTER TABLE ONLY _millrace_state.accepted_rejections
    ADD CONSTRAINT accepted_rejections_pkey PRIMARY KEY (index_name);
ALTER TABLE ONLY _millrace_state.alert_channels
    ADD CONSTRAINT alert_channels_pkey PRIMARY KEY (channel);
ALTER TABLE ONLY _millrace_state.alert_notices
    ADD CONSTRAINT alert_notices_pkey PRIMARY KEY (key);
ALTER TABLE ONLY _millrace_state.alert_outbox
    ADD CONSTRAINT alert_outbox_pkey PRIMARY KEY (channel, place);
ALTER TABLE ONLY _millrace_state.alert_problems
    ADD CONSTRAINT alert_problems_pkey PRIMARY KEY (key);
ALTER TABLE ONLY _millrace_state.checked
    ADD CONSTRAINT checked_pkey PRIMARY KEY (source);
ALTER TABLE ONLY _millrace_state.hold_samples
    ADD CONSTRAINT hold_samples_pkey PRIMARY KEY (source);
ALTER TABLE ONLY _millrace_state.job_totals
    ADD CONSTRAINT job_totals_pkey PRIMARY KEY (kind, state);
ALTER TABLE ONLY _millrace_state.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _millrace_state.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (component);
ALTER TABLE ONLY _millrace_state.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (source);
ALTER TABLE ONLY _millrace_state.profiles
    ADD CONSTRAINT profiles_pkey PRIMARY KEY (source, relation, taken);
ALTER TABLE ONLY _millrace_state.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _millrace_state.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY _millrace_state.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY _millrace_state.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _millrace_state.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY _millrace_state.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (source);
ALTER TABLE ONLY _millrace_state.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _millrace_state.traffic_commits
    ADD CONSTRAINT traffic_commits_pkey PRIMARY KEY (source, committed);
ALTER TABLE ONLY _millrace_state.traffic
    ADD CONSTRAINT traffic_pkey PRIMARY KEY (source);
ALTER TABLE ONLY _millrace_state.watch_edits
    ADD CONSTRAINT watch_edits_pkey PRIMARY KEY (number);
ALTER TABLE ONLY _millrace_state.watch_entries
    ADD CONSTRAINT watch_entries_pkey PRIMARY KEY (watch, number);
ALTER TABLE ONLY _millrace_state.watch_indexes
    ADD CONSTRAINT watch_indexes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY _millrace_state.watch_matches
    ADD CONSTRAINT watch_matches_pkey PRIMARY KEY (index_name, watch);
ALTER TABLE ONLY _millrace_state.watch_secrets
    ADD CONSTRAINT watch_secrets_pkey PRIMARY KEY (watch);
ALTER TABLE ONLY _millrace_state.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY entities.organizations
    ADD CONSTRAINT _millrace_0a1534f3_organizations_id PRIMARY KEY (id);
ALTER TABLE ONLY entities.organizations_merged
    ADD CONSTRAINT _millrace_b81af803_organizations_merged_id PRIMARY KEY (id);
ALTER TABLE ONLY entities.organizations_names
    ADD CONSTRAINT _millrace_cf2e9e83_organizations_names__number PRIMARY KEY (_number);
ALTER TABLE ONLY market.prices
    ADD CONSTRAINT _millrace_fa32ab6d_prices__rid PRIMARY KEY (_rid);
ALTER TABLE ONLY permits.permits
    ADD CONSTRAINT _millrace_83486396_permits__rid PRIMARY KEY (_rid);
ALTER TABLE ONLY registry.firms
    ADD CONSTRAINT _millrace_538b4a90_firms__rid PRIMARY KEY (_rid);
ALTER TABLE ONLY registry.notices
    ADD CONSTRAINT _millrace_7a40d46b_notices__rid PRIMARY KEY (_rid);
ALTER TABLE ONLY site.events
    ADD CONSTRAINT _millrace_528c6d12_events__rid PRIMARY KEY (_rid);
CREATE INDEX _millrace_14a1b805_failures_kind ON _millrace.failures USING btree (kind);
CREATE INDEX _millrace_23874a07_failures_held ON _millrace.failures USING btree (held);
CREATE INDEX jobs_by_state ON _millrace_state.jobs USING btree (state, due);
CREATE INDEX river_job_args_index ON _millrace_state.river_job USING gin (args);
CREATE INDEX river_job_kind ON _millrace_state.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON _millrace_state.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON _millrace_state.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON _millrace_state.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON _millrace_state.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND _millrace_state.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON _millrace_state.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON _millrace_state.river_notification USING btree (topic, id);
CREATE INDEX watch_entries_untold ON _millrace_state.watch_entries USING btree (notice) WHERE (notice IS NOT NULL);
CREATE INDEX _millrace_d6f3a4dc_organizations_names_entity_id ON entities.organizations_names USING btree (entity_id);
CREATE INDEX _millrace_095555b6_prices_history__rid ON market.prices_history USING btree (_rid);
CREATE INDEX _millrace_e51c6574_permits_history__rid ON permits.permits_history USING btree (_rid);
CREATE INDEX _millrace_0b1b8a62_notices_history__rid ON registry.notices_history USING btree (_rid);
CREATE INDEX _millrace_1838cd04_officers__rid ON registry.officers USING btree (_rid);
CREATE INDEX _millrace_a0c920b6_officers_history__rid ON registry.officers_history USING btree (_rid);
CREATE INDEX _millrace_e17dfe17_firms_history__rid ON registry.firms_history USING btree (_rid);
CREATE INDEX _millrace_publish_firms_by__run ON registry.firms USING btree (_run);
CREATE INDEX _millrace_publish_firms_by_id ON registry.firms USING hash (id);
CREATE INDEX _millrace_publish_firms_history_by__ended_run ON registry.firms_history USING btree (_ended_run);
CREATE INDEX _millrace_1e5f1f9c_events_history__rid ON site.events_history USING btree (_rid);
