package expr

import (
	"slices"
	"testing"

	"github.com/platc/platc/internal/model/value"
)

const syntaxTable = `
	plain => 'plain'
	${user}-${stage}.${self.name} => 'ann-prod.c'
	$${world} => '${world}'
	a $${b} ${user} $${c $ $$ } => 'a ${b} ann ${c $ $$ }'
	${'$'}${user} => '$ann'
	${ {'a': '}'}['a'] } => '}'
	${"}" + '\'}' + r'\' + '''}'}''' + string(b'}')} => '}'}\\}'}}'
	${'$${a}'} => '$${a}'
	${params.code} => '${user}'
	${file('a.txt')} => '${user}\n'
	${components.log-analytics.id} => 'la'
	${ components . log-analytics . id + '-x' } => 'la-x'
	${params.disk-1 + params.?disk-1.value()} => 'dd'
	${params.n - 1} => 2
	${size(params.xs)-1} => 2
	${1e-1 + 3-1} => 2.1
	${[params.namespace, params.in, params.if, params.package, params.true, params.?in]} => ['ns' 1 2 3 4 1]
	${params.in in params.xs} => true
	${['a'].map(namespace, namespace + 'x').map(my-item, my-item + 'y')} => ['axy']
	${true?params.n:0} => 3
	${'é✓' + params.namespace + {'é': {'a-b': 'c'}}['é'].a-b} => 'é✓nsc'
	${vars} => {region:'eu' zone:'a'}
	${vars[['zone'][params.n - 3]]} => 'a'
	${params.xs.map(resources, resources + 1)} => [2 3 4]
	${['x'].map(user, user + .user)} => ['xann']
	${['x'].map(lists, lists.size())} => [1]
	${cel.bind(a, 2, cel.bind(b, a + 1, cel.bind(a, b * a, a + b)))} => 9
	${[1, 2].map(x, cel.bind(y, x * 2, y + y))} => [4 8]
	${params.on ? 1 : 'text'} => 1
	${ordered('logs') ? components.logs.id : ''} => ''
	${env('HOME')} => '/home/ann'`

const numberTable = `
	${params.size} => 1048576
	size ${params.size * 1.0} ${string(1048576.0)} ${1e21} ${0.0000001} => 'size 1048576 1048576 1000000000000000000000 0.0000001'
	${resources.boot-order.count + 1} => 3@boot-order
	${params.ratio * 2} => 1
	${[params.n / 2, params.n / 2.0, double(params.n) / 2, 1 + 0.5, 7.0 % 2, -params.ratio, 2u + 1]} => [1 1.5 1.5 1.5 1 -0.5 3]
	${[1 < 1.5, 2.0 == 2, 2 >= 2.0, 1 in [1.0], [1] == [1.0]]} => [true true true true true]
	${params.xs[params.ratio * 2]} => 2
	${lists.range(math.ceil(1.5))} => [0 1]
	${[math.floor(3), math.abs(-2), math.round(2.5), math.sqrt(9), math.bitAnd(6.0, 3)]} => [3 2 3 3 2]
	${[math.least(3, 1.5, 2), math.greatest(params.xs), math.least(4)]} => [1.5 3 4]
	${[params.version, params.on ? params.version : 0, params.version + 0]} => [1.10 1.10 1.1]
	v${params.version} ${string(params.version)} ${[params.version, 2, true].join('/')} => 'v1.10 1.10 1.10/2/true'
	${'%s%% %d %.2f %s'.format([params.version, 2.0, 3, 1048576.0])} => '1.10% 2 3.00 1048576'
	n${9007199254740993} ${string(9007199254740992 + 1)} => 'n9007199254740993 9007199254740993'
	${[params.ports[80], {1: 'a'}[1], 80 in params.ports]} => ['http' 'a' true]
	${[duration('1m') + duration('30s'), timestamp('2026-01-02T03:04:05Z') + duration('1h')]} => ['90s' '2026-01-02T04:04:05Z']
	${[duration('1h'), duration('10m')].sort()} => ['600s' '3600s']
	${[duration('1h') in [duration('60m')], duration('1s') == '1s', timestamp('2026-01-02T03:04:05+02:00').getHours()]} => [true false 1]
	${[type(1) == int, type('') == string, type([]) == map]} => [true true false]`

const optionalTable = `
	${[params.?nope, params.?n, null, params.none]} => [3 null null]
	${ {'a': params.?nope, ?'b': params.?nope, ?'c': params.?n} } => {c:3}
	${size([?params.?nope, ?params.?n])} => 1
	${params.?nope} => null
	n=${params.?n} => 'n=3'
	${[params.?nope.orValue(1), params.?n.orValue(1), params.?nope.or(params.?n).value()]} => [1 3 3]
	${[params.?nope.a.b.hasValue(), params.?tags.nope.hasValue(), params.tags[?'a'].hasValue(), params.xs[?9].hasValue()]} => [false false true false]
	${[has(params.nope), has(params.n), has(params.none), has(params.tags.a), has(params.tags['c']), has(params.?nope.x)]} => [false true true true false false]
	${[has(components.logs.id), has(components.logs), components.?logs.id.orValue('-')]} => [false false '-']
	${[resources.off, resources.off.?id.orValue('none'), has(resources.off.id)]} => [null 'none' false]
	${[params.?n.optMap(x, x + 1), params.?nope.optMap(x, 1), params.?tags.optFlatMap(x, x.?a)]} => [4 '1']
	${optional.unwrap([optional.of(1), optional.none(), optional.ofNonZeroValue('')])} => [1]
	${[params.xs.first(), params.xs.last(), [].first().orValue(0)]} => [1 3 0]
	${[params.nope || true, params.nope && false]} => [true false]`

const functionTable = `
	${params.tags.map(k, k).join(',')} => 'Z,a,b,é'
	${ {'b': 1, 'a': 2, 'C': 3}.map(k, k) + merge({'z': 1}, {'y': 1}).map(k, k) + fromJson('{"q":1,"p":2}').map(k, k) } => ['C' 'a' 'b' 'y' 'z' 'p' 'q']
	${params.tags.transformList(k, v, v != '0', k + v)} => ['a1' 'b2' 'é3']
	${['a', 'b'].transformMap(i, v, v + v)} => {0:'aa' 1:'bb'}
	${vars.transformMapEntry(k, v, {v: k})} => {a:'zone' eu:'region'}
	${[params.xs.all(x, x > 0), params.xs.exists(i, x, i == x), params.xs.exists_one(x, x == 2), [].all(x, false)]} => [true false true true]
	${[params.xs.filter(x, x != 2), params.xs.map(x, x > 1, x * 2)]} => [[1 3] [4 6]]
	${[[3, 1.5, 2].sort(), ['bb', 'c', 'a'].sortBy(s, size(s)), [1, 2, 1.0, '1'].distinct()]} => [[1.5 2 3] ['c' 'a' 'bb'] [1 2 '1']]
	${[[1, [2, [3]]].flatten(), [[[1]]].flatten(2), params.xs.slice(1, 2), params.xs.reverse(), 'ab'.reverse()]} => [[1 2 [3]] [1] [2] [3 2 1] 'ba']
	${['a,b'.split(','), ' A '.trim().lowerAscii(), 'abc'.substring(1), 'aa'.replace('a', 'b', 1), 'ab'.matches('^a'), size('é')]} => [['a' 'b'] 'a' 'bc' 'ba' true 1]
	${[sets.contains(params.xs, [1]), sets.intersects(params.xs, [9]), sets.equivalent([1, 1], [1])]} => [true false true]
	${[base64.encode(b'hi'), base64.encode('hi'), base64.decode('aGk='), json.encode([1]), json.parse('1'), json.parse('{').hasValue()]} => ['aGk=' 'aGk=' 'hi' '[1]' 1 false]
	${toJson({'b': '<a&b>', 'a': [1.0, params.size, params.version, null, [], {}], 'c': params.?nope})} => '{"a":[1,1048576,1.10,null,[],{}],"b":"<a&b>"}'
	${fromJson('{"a": [1.0, 1.5, 1.048576e6, 9007199254740993, "x", null, true]}')} => {a:[1 1.5 1048576 '9007199254740993' 'x' null true]}
	${toYaml({'b': ['no', '1', '12:30', 1, 'null'], 'a': 'x\ny\n', 'c': {}})} => 'a: |\n  x\n  y\nb:\n  - "no"\n  - "1"\n  - "12:30"\n  - 1\n  - "null"\nc: {}\n'
	${fromYaml('a: &a {x: 012, y: 1.10, z: 2026-01-02}\nb: {<<: *a, x: NO}\n3: [~, true, 0x10, .inf]')} => {3:[null true 0x10 '.inf'] a:{x:'012' y:1.10 z:'2026-01-02'} b:{x:'NO' y:1.10 z:'2026-01-02'}}
	${[' a\nb', '\n', '', '<<', 'a: b', '1e3', '~', 'a \nb'].all(s, fromYaml(toYaml({s: [s]})) == {s: [s]})} => true
	${fromYaml('')} => null
	${merge({'a': {'x': 1}, 'b': 1}, null, params.?nope, {'a': {'y': 2}})} => {a:{y:2} b:1}
	${sha256('abc')} => 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'
	${[cidrSubnet('172.16.0.0/12', 4, 2), cidrSubnet('10.1.2.3/24', 4, 15), cidrSubnet('10.0.0.0/8', 0, 0)]} => ['172.18.0.0/16' '10.1.2.240/28' '10.0.0.0/8']
	${cidrSubnet('fd00:fd12:3456:7890::/56', 16, 162)} => 'fd00:fd12:3456:7800:a200::/72'`

const unknownTable = `
	${[locals.mixed.plain, locals.mixed.later, locals.list[0]]} => ['p' ?@later 'p']
	${[resources.new.name, resources.new.id, resources.new.a.b[0]]} => ['n'@new ?@new ?@new]
	a-${resources.later.id}-${params.password} => ?!@later
	${[resources.later == 1, resources.later != null, size(resources.later), -resources.later, 1 in resources.later]} => [?@later ?@later ?@later ?@later ?@later]
	${[has(resources.new.name), has(resources.new.id), 'id' in resources.new, size(resources.new), resources.new.?id.orValue(1)]} => [true@new ?@new ?@new ?@new ?@new]
	${[resources.new != null, resources.new == resources.new, resources.new == {'name': 'n'}, resources.new.map(k, k)]} => [true@new true@new ?@new ?@new]
	${[toJson(resources.new), toJson(locals.mixed), locals.list.join(), locals.list.sort(), locals.list.distinct()]} => [?@new ?!@later ?!@later ?!@later ?!@later]
	${['p' in locals.list, 'q' in locals.list, size(locals.list), has(locals.mixed.later)]} => [true ?!@later ?@later ?@later]
	${[size([[resources.later]]), size({'a': resources.later})]} => [1 ?@later]
	${[[1, resources.later] == [2, 2], [1, resources.later] == [1, 2], [resources.later] == []]} => [false ?@later ?@later]
	${[resources.later || true, resources.later && false, resources.later && true, resources.later || params.nope]} => [true@later false@later ?@later ?@later]
	${resources.later ? 1 : params.nope} => ?@later
	${params.on ? locals.mixed : 1} => {later:?@later plain:'p' secret:'hunter2'!}
	${locals.list.map(x, x + '.')} => ['p.' 'hunter2.'! ?@later]
	${locals.list.filter(x, x != '')} => ?!@later
	${locals.mixed.filter(k, k != 'plain').map(k, locals.mixed[k])} => [?@later 'hunter2'!]
	${[locals.list.exists(x, x == 'p'), locals.list.all(x, x != ''), locals.list.exists_one(x, x == 'p')]} => [true ?!@later ?!@later]
	${[(locals.list + ['q']).reverse().slice(0, 2), [[1], resources.later].flatten()]} => [['q' ?@later] ?@later]
	${merge(locals.mixed, {'secret': 1})} => {later:?@later plain:'p' secret:1}
	${[merge({'a': 1}, resources.later).a, merge(resources.later, {'a': 1}).a, merge({'a': 1}, resources.new).a]} => [?@later 1@later ?@new]
	${[{resources.later: 1}, vars[resources.later], [?resources.later], size({?'a': resources.later}), ordered(resources.later)]} => [?@later ?@later ?@later ?@later ?@later]`

const marksTable = `
	${resources.disks[each.key].id} => 'ix'@x
	${[resources.disks.y.id, resources.disks.y.key, size(resources.disks)]} => ['iy'@y 'hunter2'!@y 2]
	${resources.disks.map(k, resources.disks[k].id)} => ['ix'@x 'iy'@y]
	${resources.disks.transformList(k, r, r.id).join()} => 'ixiy'@x@y
	${[resources.boot-order, resources.?disks.x.orValue(1), resources.disks.transformMap(k, r, r)]} => [&urn:boot-order@boot-order &urn:x@x {x:&urn:x@x y:&urn:y@y}]
	${resources.boot-order.on ? 'a' : resources.disks.x.id} => 'a'@boot-order
	${resources.boot-order.?nope.orValue('d')} => 'd'@boot-order
	${[lookups.ids.map(x, 1), lookups.ids.filter(x, false), lookups.ids[0], lookups.ids + []]} => [[1 1]@ids []@ids 'i'@ids ['i' 'j']@ids]
	${[params.password == '' ? 1 : 2, size(params.password), params.tags[?params.password].hasValue()]} => [2! 7! false!]
	${[sha256(params.password).size(), fromJson(toJson([params.password, 1]))[1], params.password.split('n')[0]]} => [64! 1! 'hu'!]
	${[params.xs.filter(x, x < locals.number), params.xs.sortBy(x, locals.number - x), params.xs.slice(0, locals.number - 7654320)]} => [[1 2 3]! [3 2 1]! [1]!]
	${[{params.password: 1}.map(k, 1), locals.vault.map(k, k)[0], merge({}, locals.vault).size()]} => [[1]! 'hunter2'! 1!]
	${[int(params.password) > 0 || true, false && params.password == '']} => [true! false]
	${[secret('a') + 'b', secret({'a': 1}).a, secret(resources.later)]} => ['ab'! 1! ?!@later]`

func TestSyntax(t *testing.T)    { checkTable(t, syntaxTable) }
func TestNumbers(t *testing.T)   { checkTable(t, numberTable) }
func TestOptionals(t *testing.T) { checkTable(t, optionalTable) }
func TestFunctions(t *testing.T) { checkTable(t, functionTable) }
func TestUnknowns(t *testing.T)  { checkTable(t, unknownTable) }
func TestMarks(t *testing.T)     { checkTable(t, marksTable) }

func TestWholeFractionsBecomeIntegers(t *testing.T) {
	got, err := compiled(t, scalar("${params.ratio * 2}")).Eval(newScope())
	if err != nil || got.Kind() != value.KindInt {
		t.Errorf("got a %s, %v", got.Kind(), err)
	}
}

func TestOnlyWhatIsReadIsResolved(t *testing.T) {
	scope := newScope()
	scope.resolved = []string{}
	source := "${cel.bind(unused, locals.list, params.on || params.n > 1 ? vars.?zone.orValue(vars.region) : user)} // it's ${size(vars // }\n)}"
	if _, err := compiled(t, scalar(source)).Eval(scope); err != nil {
		t.Fatal(err)
	}
	if want := []string{"params.on", "vars.zone", "vars"}; !slices.Equal(scope.resolved, want) {
		t.Errorf("resolved %v, want %v", scope.resolved, want)
	}
}

func TestSecretTellsTheScope(t *testing.T) {
	scope := newScope()
	if _, err := compiled(t, scalar("${size(secret('abc'))}")).Eval(scope); err != nil {
		t.Fatal(err)
	}
	if len(scope.concealed) != 1 || scope.concealed[0].Text() != "abc" {
		t.Errorf("concealed %v", scope.concealed)
	}
}

func TestEveryFunctionHasABody(t *testing.T) {
	for name, f := range functions() {
		if _, isForm := forms[name]; isLetter(name[0]) && name[0] != '_' && !isForm && f.compute == nil && f.pass == nil {
			t.Errorf("%s has no body", name)
		}
	}
}
