# SPDX-License-Identifier: GPL-2.0-only
# Bash completion. It asks the tool, so a second module's suites are offered too.

_kbench()
{
	local tool=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} words=

	case $COMP_CWORD:${COMP_WORDS[COMP_CWORD - 1]} in
	1:*)
		words=$({ "$tool" --help | sed -n 's/^  \([a-z_]\+\) .*/\1/p'
			  "$tool" list | sed -n 's/^\(\w\+\):.*/\1/p'; } 2>/dev/null | sort -u)
		;;
	*:-f | *:--function)
		words="all default $("$tool" "$command" -f help 2>/dev/null |
			sed -n 's/^  \(\w\+\) .*/\1/p')"
		;;
	*:--format)		words='table json csv ktap lava benchstat perf html' ;;
	*:--side)		words='auto kernel user both' ;;
	*:--gate)		words='on off' ;;
	*:--pattern)		words='even random clustered' ;;
	*:--body)		words='call inline' ;;
	*:--working-set)	words='l1 l2 llc dram' ;;
	*:--pages)		words='base huge' ;;
	*:--overlap)		words='none forward backward' ;;
	*)
		[[ $word != -* ]] || words=$("$tool" "$command" --help 2>/dev/null |
			sed -n 's/^  \(-., \|    \)\(--[a-z_-]\+\).*/\2/p')
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _kbench kbench
