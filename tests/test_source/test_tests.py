"""Reading tests as they are written, in each language."""

import pytest

from treadle.gates.sections import with_modules_of, with_sections_of
from treadle.test_source import tests

FILES = {
    "a.test.ts": """
        import { expect, it, test } from 'vitest'
        import { roundTrip } from './helpers'
        describe('should add', () => {
          it('sums', () => {
            expect(
              add(1, 2),
            ).toBe(3)
          })
          it.each([
            ['a', 1],
          ])('takes %s', (text, n) => {
            roundTrip(text, n)
          })
          test('long text', () => {
            const text = `
        /* no comment ${1}
        `
            expect(parse(text)).toBeTruthy() // it's so
          })
          test(
            'long title', async t => { t.is(add(0, 0), 0) })
          test('idle: should assert', async () => { add(1, 2) })
          test('idle: constant', () => { expect(true).toBe(true) })
          test('converts', () => {
            expect(toCamel('a_b')).toBe('aB')
          })
          // test('commented out', () => {})
        })
        test.run()""",
    "test_a.py": """
        def same(a, b):
            assert a == b
        class TestAdd(unittest.TestCase):
            @mock.patch(
                "a.b",
            )
            def test_sums(self, _):
                self.assertEqual(add(1, 2), 3)
            def test_idle_constant(self):
                self.assertTrue(True)
        def test_helped():
            same(add(1, 2), 3)
        def test_totals():
            assert total(1, 2) == 3
        async def test_足す():
            with pytest.raises(TypeError):
                add()
        def test_long_text():
            text = \'\'\'
        [table]  # no comment
        \'\'\'
            assert parse(text)
        def test_idle():
            add(1, 2)  # assert later""",
    "a_test.go": """
        func TestSums(t *testing.T) {
        again:
        \tif Add(1, 2) != 3 {
        \t\tt.Errorf("wrong")
        \t}
        }
        func ExampleAdd() {
        \tfmt.Println(Add(1, 2))
        \t// Output: 3
        }
        func Test_idle(t *testing.T) {
        \tt.Parallel()
        \tAdd(1, 2)
        }""",
    "lib.rs": """
        fn add(a: u8) -> u8 { assert!(a > 0); a }
        #[cfg(test)]
        mod tests {
            #[test]
            #[should_panic]
            fn sums() {
                add(0);
            }
            #[test]
            fn idle() {
                add(1);
            }
        }""",
    "a_spec.rb": """
        describe Calc do
          it "sums" do
            expect(add(1, 2)).to eq 3
          end
          it "idle" do
            add(1, 2)
          end
        end""",
    "ATest.java": """
        class ATest {
            @Test
            void sums() {
                assertEquals(3, add(1, 2));
            }
            @Test void idle() {
                add(1, 2);
            }
        }""",
    "ATest.kt": """
        class ATest {
            @Test
            fun sums() {
                assertEquals(3, calc.add(1, 2))
            }
            @Test
            fun idle() {
                calc.add(1, 2)
            }
        }
        """,
    "a.bats": """
        @test "sums" {
          run add 1 2
          [ "$output" = 3 ]
        }
        @test "idle" {
          run add 1 2
        }""",
}
NAMES = {
    "a.test.ts": ["sums", "takes %s", "long text", "long title", "idle: should assert", "idle: constant", "converts"],
    "test_a.py": [
        "test_sums",
        "test_idle_constant",
        "test_helped",
        "test_totals",
        "test_足す",
        "test_long_text",
        "test_idle",
    ],
    "a_test.go": ["TestSums", "ExampleAdd", "Test_idle"],
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("path", FILES)
def test_each_test_is_found_and_known_to_assert_or_not(path, line_end):
    file = tests.TestFile(path, FILES[path].replace("\n        ", line_end).encode("utf-8-sig"))
    expected = [(name, "idle" not in name) for name in NAMES.get(path, ["sums", "idle"])]
    assert [(test.name, test.asserts) for test in file.tests] == expected


def test_the_old_source_gets_the_tests_inside_a_rust_file_and_nothing_else():
    tests = b"#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert!(super::f()) }\n}\n"
    new = b"pub mod tax;\n/// ```\n/// assert!(shop::f());\n/// ```\npub fn f() -> bool { true }\n" + tests
    laid = with_sections_of("src/lib.rs", new, b"pub fn f() -> bool { false }\n")
    assert tests in laid
    assert b"/// assert!(shop::f());" in laid
    assert b"true" not in laid
    assert b"mod tax;" in with_modules_of("src/lib.rs", new, laid, {"src/tax/mod.rs"})
    assert with_modules_of("src/lib.rs", new, laid, {"other/tax.rs"}) == laid


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "def test_a():\n    expected = tax(110)\n    assertion = 'assert'\n"),
        ("a.test.js", "it('a', () => { const expected = tax(110) })"),
        ("a_spec.rb", "it 'a' do\n  expected = tax(110)\nend"),
        ("a_test.go", "func TestA(t *testing.T) { expected := Tax(110); t.Log(expected) }"),
    ],
)
def test_only_a_call_or_a_statement_asserts(path, text):
    assert [test.asserts for test in tests.TestFile(path, text.encode()).tests] == [False]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "@pytest.mark.skip(reason='x')\ndef test_a(): go()\n@pytest.mark.skipif(CI)\ndef test_b(): go()"),
        ("a.test.js", "test('a', { skip: true }, () => go())\ntest('b', () => go({ skip: true }))"),
        ("a_spec.rb", "it 'a' do\n  skip\nend\nit 'b' do\n  skip if ci?\nend"),
        ("a_test.go", "func TestA(t *testing.T) { t.Skip() }\nfunc TestB(t *testing.T) { if ci { t.Skip() } }"),
        ("a.rs", '#[test]\n#[ignore = "slow"]\nfn a() {}\n#[cfg_attr(miri, ignore)]\n#[test]\nfn b() {}'),
        ("ATest.java", 'class A { @Disabled("x") @Test void a() {} @org.junit.Test void b() {} }'),
        ("ATest.kt", 'class A {\n  @Ignore("x")\n  @Test\n  fun a() {}\n  @Test\n  fun b() {}\n}\n'),
        ("a.bats", '@test "a" {\n  skip\n}\n@test "b" {\n  go\n}\n'),
    ],
)
def test_a_test_is_off_only_if_it_never_runs(path, text):
    assert [test.is_off for test in tests.TestFile(path, text.encode()).tests] == [True, False]
