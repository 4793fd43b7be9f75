/* Precedence climbing over Python's grammar. */
#include "core/expr_node.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAX_TEXT (1 << 20)
#define MAX_DEPTH 200
#define MAX_WEIGHT 200000

enum level { CHOICE, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER };

/* An operator comes before any that is its prefix. */
static const struct binary {
    const char *token;
    enum level level;
    enum node_kind kind;
} binaries[] = {
    { "or", OR, NODE_OR },
    { "and", AND, NODE_AND },
    { "<<", SHIFT, NODE_SHIFT_LEFT },
    { ">>", SHIFT, NODE_SHIFT_RIGHT },
    { "==", COMPARISON, NODE_EQUAL },
    { "!=", COMPARISON, NODE_NOT_EQUAL },
    { "<=", COMPARISON, NODE_LESS_EQUAL },
    { ">=", COMPARISON, NODE_GREATER_EQUAL },
    { "<", COMPARISON, NODE_LESS },
    { ">", COMPARISON, NODE_GREATER },
    { "in", COMPARISON, NODE_IN },
    { "not", COMPARISON, NODE_NOT_IN },
    { "|", BIT_OR, NODE_BIT_OR },
    { "^", BIT_XOR, NODE_BIT_XOR },
    { "&", BIT_AND, NODE_BIT_AND },
    { "+", SUM, NODE_ADD },
    { "-", SUM, NODE_SUBTRACT },
    { "**", POWER, NODE_POWER },
    { "*", PRODUCT, NODE_MULTIPLY },
    { "//", PRODUCT, NODE_FLOOR_DIVIDE },
    { "/", PRODUCT, NODE_DIVIDE },
    { "%", PRODUCT, NODE_MODULO },
};

/* Parsing functions return NULL after filling `err`, and pass a NULL operand on. */
struct parser {
    struct hone_region *region;
    struct hone_scope scope;
    const char *text, *at;
    unsigned depth, loop_depth;
    const char *loop_names[MAX_LOOP_DEPTH];
    struct hone_error *err;
};

static struct hone_expr *parse(struct parser *p, enum level level);

static struct hone_expr *refuse(struct parser *p, const char *reason)
{
    hone_error_set(p->err, HONE_INVALID, "%s", reason);
    return NULL;
}

static bool peek(struct parser *p, const char *token)
{
    size_t length = strlen(token);
    p->at += strspn(p->at, " \t\r\n");
    return strncmp(p->at, token, length) == 0 &&
           (!isalpha((unsigned char)token[0]) || hone_word_length(p->at) == length);
}

static bool take(struct parser *p, const char *token)
{
    bool found = peek(p, token);
    p->at += found ? strlen(token) : 0;
    return found;
}

static bool expect(struct parser *p, const char *token)
{
    if (take(p, token))
        return true;
    hone_error_set(p->err, HONE_INVALID, "expected '%s'", token);
    return false;
}

static struct hone_expr *node(struct parser *p, enum node_kind kind, uint32_t count, struct hone_expr *const *operands)
{
    struct hone_expr *made = hone_region_alloc(p->region, 1, sizeof *made + count * sizeof(struct hone_expr *));
    if (!made)
        return refuse(p, "out of memory");
    *made = (struct hone_expr){ .kind = kind, .text = p->text, .count = count, .depth = 1, .weight = 1 };
    for (uint32_t i = 0; i < count; i++) {
        if (!operands[i])
            return NULL;
        made->operands[i] = operands[i];
        made->params |= operands[i]->params;
        made->depth = MAX(made->depth, operands[i]->depth + 1);
        made->weight += operands[i]->weight;
        if (made->depth > MAX_DEPTH || made->weight > MAX_WEIGHT)
            return refuse(p, "the expression is too large (the limits are 200 levels and 200000 terms)");
    }
    return made;
}

static struct hone_expr *pair(struct parser *p, enum node_kind kind, struct hone_expr *a, struct hone_expr *b)
{
    return node(p, kind, 2, (struct hone_expr *[]){ a, b });
}

static struct hone_expr *constant(struct parser *p, struct hone_value value)
{
    struct hone_expr *made = node(p, NODE_CONSTANT, 0, NULL);
    if (made)
        made->constant = value;
    return made;
}

static struct hone_expr *parse_number(struct parser *p)
{
    char *integer_end, *real_end;
    double real = strtod(p->at, &real_end);
    errno = 0;
    int64_t integer = strtoll(p->at, &integer_end, strncasecmp(p->at, "0x", 2) == 0 ? 16 : 10);
    if (real_end == p->at || hone_word_length(real_end) > 0)
        return refuse(p, "malformed number");
    if (integer_end == real_end && errno == ERANGE)
        return refuse(p, "the number does not fit in 64 bits");
    if (!isfinite(real))
        return refuse(p, "the number is too large");
    p->at = real_end;
    return constant(p, integer_end == real_end ? hone_int(integer) : hone_float(real));
}

static struct hone_expr *parse_string(struct parser *p)
{
    const char *end = strchr(p->at + 1, *p->at);
    if (!end)
        return refuse(p, "the string is never closed");
    const char *text = hone_region_text(p->region, p->at + 1, (size_t)(end - p->at - 1));
    p->at = end + 1;
    return text ? constant(p, hone_string(text)) : refuse(p, "out of memory");
}

/* Comma-separated items up to `closer`, of which `first` may have been read already. */
static struct hone_expr *parse_items(struct parser *p, enum node_kind kind, struct hone_expr *first, const char *closer)
{
    struct hone_expr **items = NULL, *made = NULL;
    uint32_t count = 0;
    while (first || !peek(p, closer)) {
        struct hone_expr *item = first ? first : parse(p, CHOICE);
        first = NULL;
        if (!item)
            goto out;
        if (!hone_grow(&items, count, sizeof(struct hone_expr *))) {
            refuse(p, "out of memory");
            goto out;
        }
        items[count++] = item;
        if (!take(p, ","))
            break;
    }
    if (expect(p, closer))
        made = node(p, kind, count, items);
out:
    free(items);
    return made;
}

/* Where the variable's name stands if the brackets just opened hold a comprehension, else NULL. */
static const char *find_loop_variable(const char *at)
{
    for (int depth = 0; *at && depth >= 0; at++) {
        size_t length = hone_word_length(at);
        if (depth == 0 && *at == ',')
            break;
        if (depth == 0 && length == 3 && strncmp(at, "for", 3) == 0)
            return at + 3 + strspn(at + 3, " \t\r\n");
        if (length)
            at += length - 1;
        else if ((*at == '\'' || *at == '"') && strchr(at + 1, *at))
            at = strchr(at + 1, *at);
        else
            depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    }
    return NULL;
}

static struct hone_expr *parse_list(struct parser *p)
{
    const char *variable = find_loop_variable(p->at);
    if (!variable)
        return parse_items(p, NODE_LIST, NULL, "]");
    if (p->loop_depth == MAX_LOOP_DEPTH)
        return refuse(p, "comprehensions nest too deeply (the limit is 8 levels)");
    unsigned depth = p->loop_depth++;
    struct hone_expr *parts[3] = { NULL };
    const char *name = p->loop_names[depth] = hone_region_text(p->region, variable, hone_word_length(variable));
    if (!name || !hone_is_identifier(name))
        return refuse(p, "expected a name after 'for'");
    parts[0] = parse(p, CHOICE);
    if (!parts[0] || !expect(p, "for") || !expect(p, name) || !expect(p, "in"))
        return NULL;
    p->loop_depth--; /* The source cannot see the variable. */
    parts[1] = parse(p, OR);
    p->loop_names[p->loop_depth++] = name;
    bool filtered = parts[1] && take(p, "if");
    parts[2] = filtered ? parse(p, OR) : NULL;
    p->loop_depth--;
    struct hone_expr *made = node(p, NODE_COMPREHENSION, 2 + filtered, parts);
    if (!made || !expect(p, "]"))
        return NULL;
    made->slot = depth;
    return made;
}

static struct hone_expr *parse_call(struct parser *p, const char *name, const char *start)
{
    const char *names[64];
    for (size_t i = 0; i < hone_expr_function_count; i++)
        names[i] = hone_expr_functions[i].name;
    int index = hone_name_index(name, names, hone_expr_function_count);
    if (index < 0) {
        p->at = start;
        hone_error_set(p->err, HONE_INVALID, "unknown function '%s'; %s", name,
                       hone_suggest(name, names, hone_expr_function_count).text);
        return NULL;
    }
    struct hone_expr *made = parse_items(p, NODE_CALL, NULL, ")");
    if (!made)
        return NULL;
    made->function = &hone_expr_functions[index];
    if (made->count >= made->function->min_args && made->count <= made->function->max_args)
        return made;
    p->at = start;
    hone_error_set(p->err, HONE_INVALID, "%s() cannot take %u arguments", name, made->count);
    return NULL;
}

static struct hone_expr *parse_variable(struct parser *p, const char *name, const char *start)
{
    for (unsigned depth = p->loop_depth; depth-- > 0;) {
        if (strcmp(p->loop_names[depth], name) != 0)
            continue;
        struct hone_expr *made = node(p, NODE_LOOP_VARIABLE, 0, NULL);
        if (made)
            made->slot = depth;
        return made;
    }
    for (size_t i = p->scope.count; i-- > 0;) {
        const struct hone_name *entry = &p->scope.names[i];
        if (strcmp(entry->name, name) != 0)
            continue;
        if (entry->alias)
            return (struct hone_expr *)entry->alias;
        struct hone_expr *made = node(p, NODE_SLOT, 0, NULL);
        if (made) {
            made->slot = entry->slot;
            made->params = entry->params;
        }
        return made;
    }
    const char *known[256];
    size_t count = MIN(p->scope.count, HONE_COUNT(known));
    for (size_t i = 0; i < count; i++)
        known[i] = p->scope.names[p->scope.count - 1 - i].name;
    p->at = start;
    hone_error_set(p->err, HONE_INVALID, "unknown name '%s'; %s", name, hone_suggest(name, known, count).text);
    return NULL;
}

static struct hone_expr *parse_atom(struct parser *p)
{
    if (take(p, "(")) {
        struct hone_expr *inner = parse(p, CHOICE);
        if (inner && peek(p, ","))
            return parse_items(p, NODE_LIST, inner, ")");
        return inner && expect(p, ")") ? inner : NULL;
    }
    if (take(p, "["))
        return parse_list(p);
    if (take(p, "True") || take(p, "true"))
        return constant(p, hone_bool(true));
    if (take(p, "False") || take(p, "false"))
        return constant(p, hone_bool(false));
    if (isdigit((unsigned char)*p->at) || *p->at == '.')
        return parse_number(p);
    if (*p->at == '\'' || *p->at == '"')
        return parse_string(p);
    const char *start = p->at;
    if (hone_word_length(start) == 0)
        return refuse(p, *start == '&' || *start == '|' || *start == '!'
                             ? "write 'and', 'or' and 'not' in place of &&, || and !"
                             : "expected a value");
    const char *name = hone_region_text(p->region, start, hone_word_length(start));
    if (!name)
        return refuse(p, "out of memory");
    p->at += strlen(name);
    return take(p, "(") ? parse_call(p, name, start) : parse_variable(p, name, start);
}

static struct hone_expr *parse_operand(struct parser *p, enum level level)
{
    if (level <= NOT && take(p, "not"))
        return node(p, NODE_NOT, 1, (struct hone_expr *[]){ parse(p, NOT) });
    if (take(p, "-"))
        return pair(p, NODE_SUBTRACT, constant(p, hone_int(0)), parse(p, SIGN));
    if (take(p, "+"))
        return pair(p, NODE_ADD, constant(p, hone_int(0)), parse(p, SIGN));
    if (take(p, "~"))
        return pair(p, NODE_BIT_XOR, constant(p, hone_int(-1)), parse(p, SIGN));
    struct hone_expr *atom = parse_atom(p);
    while (atom && take(p, "[")) {
        atom = pair(p, NODE_INDEX, atom, parse(p, CHOICE));
        if (atom && !expect(p, "]"))
            return NULL;
    }
    return atom;
}

static const struct binary *take_binary(struct parser *p, enum level level)
{
    for (const struct binary *op = binaries; op < binaries + HONE_COUNT(binaries); op++)
        if (peek(p, op->token))
            return op->level >= level && take(p, op->token) ? op : NULL;
    return NULL;
}

static struct hone_expr *parse(struct parser *p, enum level level)
{
    if (++p->depth > MAX_DEPTH)
        return refuse(p, "the expression nests too deeply (the limit is 200 levels)");
    struct hone_expr *left = parse_operand(p, level);
    struct hone_expr *compared = NULL; /* the right side of the comparison just read: a < b < c is a < b and b < c */
    for (const struct binary *op; left && (op = take_binary(p, level));) {
        if (op->kind == NODE_NOT_IN && !expect(p, "in"))
            return NULL;
        struct hone_expr *right = parse(p, op->level == POWER ? SIGN : op->level + 1);
        if (compared && op->level == COMPARISON)
            left = pair(p, NODE_AND, left, pair(p, op->kind, compared, right));
        else
            left = pair(p, op->kind, left, right);
        compared = op->level == COMPARISON ? right : NULL;
    }
    if (left && level == CHOICE && take(p, "if")) {
        struct hone_expr *condition = parse(p, OR);
        if (!condition || !expect(p, "else"))
            return NULL;
        left = node(p, NODE_CHOICE, 3, (struct hone_expr *[]){ condition, left, parse(p, CHOICE) });
    }
    p->depth--;
    return left;
}

enum hone_status hone_expr_parse(struct hone_region *region, const char *text, struct hone_scope scope,
                                 const struct hone_expr **expr, struct hone_error *err)
{
    if (strlen(text) > MAX_TEXT)
        return hone_fail(err, HONE_INVALID, "the expression is longer than the limit of 1 MiB");
    struct parser p = { .region = region, .scope = scope, .err = err };
    p.at = p.text = hone_region_text(region, text, strlen(text));
    if (!p.text)
        return hone_no_memory(err);
    *expr = parse(&p, CHOICE);
    if (*expr && peek(&p, "") && *p.at)
        *expr = refuse(&p, *p.at == '=' ? "write '==' to compare" : "expected an operator or the end");
    if (*expr)
        return HONE_OK;
    hone_error_prefix(err, "column %td of \"%.200s\"", p.at - p.text + 1, text);
    return HONE_INVALID;
}

enum hone_status hone_expr_from_json(struct hone_region *region, const cJSON *json, struct hone_scope scope,
                                     const struct hone_expr **expr, struct hone_error *err)
{
    struct hone_value value;
    struct hone_label room;
    *expr = NULL;
    if (!json)
        return HONE_OK;
    if (!hone_value_from_json(json, &value))
        return hone_fail(err, HONE_INVALID, "must be a number or an expression in a string");
    return hone_expr_parse(region, hone_value_macro(value, &room), scope, expr, err);
}

const struct hone_expr *hone_expr_constant(struct hone_region *region, struct hone_value value)
{
    struct hone_error err;
    return constant(&(struct parser){ .region = region, .text = "", .err = &err }, value);
}
